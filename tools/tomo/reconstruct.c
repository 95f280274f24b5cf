/* A reconstruction from start to end: options, scan, findings, recipe, graph and report. */
#include "recipe/rings.h"
#include "report/report.h"
#include "tomo.h"

/* What one call makes on its way. */
typedef struct {
    Session *session;
    Options options;
    Scan scan;
    Findings findings;
    Recipe recipe;
} Work;

static void work_clear(Work *work)
{
    findings_clear(&work->findings);
    scan_clear(&work->scan);
    g_clear_pointer(&work->session->memo, bf_memo_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

/* All that reads no frame. */
static gboolean begin(BfTomo *tomo, Work *work, GError **error)
{
    Session *session = work->session;

    session->memo = bf_memo_new();
    g_array_set_size(session->warnings, 0);
    for (guint i = 0; i < tomo->repeated->len; i++)
        session_warn(session, "option-repeated", "%s", (char *)tomo->repeated->pdata[i]);
    g_ptr_array_set_size(tomo->repeated, 0);
    g_hash_table_remove_all(tomo->fresh);
    if (!options_parse(&tomo->given, session->registry, &work->options, error))
        return FALSE;
    bf_resources_warm_up(session->resources);
    return scan_find(session, &work->options, &work->scan, error) &&
           recipe_draft(&work->options, &work->scan, &work->recipe, error);
}

static gboolean decide(Work *work, GError **error)
{
    Recipe *recipe = &work->recipe;
    const double last = (double)work->scan.columns - 1;
    double axis = work->options.axis;

    Findings *findings = &work->findings;

    if (!read_bands(work->session, recipe, &findings->bands, error) ||
        (isnan(axis) ? !find_axis(work->session, recipe, &findings->bands, &findings->axis, &axis, error)
                     : recipe->beam.is_parallel &&
                           !review_axis(work->session, recipe, &findings->bands, &findings->axis, error)) ||
        !recipe_set_axis(recipe, axis, error))
        return FALSE;
    if (views_range(&recipe->views) > 340 && fabs(axis - last / 2) > last / 4 && !recipe->half_acquisition)
        session_warn(work->session, "half-acquisition",
                     "this is a full turn with the axis near an edge; if the sample reaches beyond that edge, its "
                     "values are wrong without --half-acquisition");
    return recipe_choose_range(work->session, recipe, error);
}

static BfGraph *build(const Work *work, const Preview *preview, GError **error)
{
    Chain chain = chain_begin(work->session);

    add_slices(&chain, &work->recipe, preview ? &preview->taps : NULL);
    add_output(&chain, &work->recipe);
    return chain_finish(&chain, error);
}

BfGraph *bf_tomo_graph(BfTomo *tomo, GError **error)
{
    g_auto(Work) work = {.session = &tomo->session};

    if (g_hash_table_contains(tomo->given.texts, "try-axis")) {
        tomo_fail(error, BF_ERROR_PIPELINE, "--try-axis runs a graph for each axis, so there is no one graph to give");
        return NULL;
    }
    return begin(tomo, &work, error) && decide(&work, error) ? build(&work, NULL, error) : NULL;
}

static double seconds_since(gint64 *time)
{
    const gint64 before = *time;
    *time = g_get_monotonic_time();
    return (double)(*time - before) / G_USEC_PER_SEC;
}

static gboolean finish(Work *work, Outcome *outcome, GError **error)
{
    /* The previews change no slice, and their addresses mean nothing to another process. */
    g_autoptr(BfGraph) plain = outcome->graph = build(work, NULL, error);
    return plain && report_write(outcome, error);
}

gboolean bf_tomo_reconstruct(BfTomo *tomo, GError **error)
{
    Session *session = &tomo->session;
    const gboolean to_files = !tomo->given.sink;
    g_auto(Work) work = {.session = session};
    Outcome outcome = {
        .session = session, .options = &work.options, .findings = &work.findings, .recipe = &work.recipe};
    gint64 time = g_get_monotonic_time();

    if (!begin(tomo, &work, error))
        return FALSE;
    if (!isnan(work.options.try_axis[0]))
        return try_axes(session, &work.recipe, work.options.try_axis, error);
    outcome.finding_seconds = seconds_since(&time);
    if (!decide(&work, error))
        return FALSE;
    outcome.probing_seconds = seconds_since(&time);

    g_autoptr(Preview) preview = to_files ? preview_new(&work.recipe, error) : NULL;
    g_autoptr(BfGraph) graph = preview || !to_files ? build(&work, preview, error) : NULL;
    g_autoptr(BfRun) run = graph ? session_new_run(session, graph) : NULL;
    if (!run || (to_files && !report_remove(&work.recipe.output, error)) ||
        !session->runner(run, session->runner_data, error))
        return FALSE;
    outcome.running_seconds = seconds_since(&time);
    outcome.run = run;
    outcome.preview = preview;
    if (!bf_run_is_complete(run))
        return TRUE;
    warn_of_counts(session, run);
    warn_of_rings(session, &work.recipe, run);
    return !to_files || finish(&work, &outcome, error);
}
