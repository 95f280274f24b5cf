/* A reconstruction from start to end: options, scan, findings, recipe, graph and report. */
#include "recipe/folder.h"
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
    recipe_clear(&work->recipe);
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

static BfGraph *build(const Work *work, const Preview *preview, gboolean lenient, GError **error)
{
    Chain chain = chain_begin(work->session);

    add_slices(&chain, &work->recipe, preview ? &preview->taps : NULL);
    add_output(&chain, work->session, &work->recipe);
    if (!chain.error)
        option_apply_settings(work->options.given, chain.graph, lenient, &chain.error);
    return chain_finish(&chain, error);
}

/* A wrong --set shows before any frame is read, unless it names a node that the check may yet add. */
static gboolean try_settings(const Work *work, GError **error)
{
    g_autoptr(BfGraph) graph = build(work, NULL, TRUE, error);
    return graph != NULL;
}

static gboolean look(Work *work, GError **error)
{
    findings_init(&work->findings, &work->scan);
    return try_settings(work, error) &&
           check_frames(work->session, &work->options, &work->recipe, &work->findings, error);
}

static gboolean decide(Work *work, GError **error)
{
    Recipe *recipe = &work->recipe;
    Findings *findings = &work->findings;
    double axis = work->options.axis;

    if ((isnan(axis) ? !find_axis(work->session, recipe, findings, &axis, error)
                     : !review_axis(work->session, recipe, findings, error)) ||
        !recipe_set_axis(recipe, axis, error))
        return FALSE;
    return check_agreement(work->session, &work->options, recipe, findings, error) &&
           recipe_choose_range(work->session, recipe, error);
}

static gboolean pass_strictly(const Work *work, BfRun *run, GError **error)
{
    guint count = work->session->warnings->len;

    for (int i = 0; run && bf_run_warning(run, i); i++)
        count++;
    return !work->options.strict || count == 0 ||
           tomo_fail(error, BF_ERROR_INPUT, "--strict allows no warning, and there %s %u", count == 1 ? "is" : "are",
                     count);
}

BfGraph *bf_tomo_graph(BfTomo *tomo, GError **error)
{
    g_auto(Work) work = {.session = &tomo->session};

    if (g_hash_table_contains(tomo->given.texts, "try-axis")) {
        tomo_fail(error, BF_ERROR_PIPELINE, "--try-axis runs a graph for each axis, so there is no one graph to give");
        return NULL;
    }
    return begin(tomo, &work, error) && look(&work, error) && decide(&work, error) && pass_strictly(&work, NULL, error)
               ? build(&work, NULL, FALSE, error)
               : NULL;
}

static double seconds_since(gint64 *time)
{
    const gint64 before = *time;
    *time = g_get_monotonic_time();
    return (double)(*time - before) / G_USEC_PER_SEC;
}

static gboolean finish(Work *work, Outcome *outcome, GError **error)
{
    if (!complete_outcome(outcome, error))
        return FALSE;
    if (!outcome->preview)
        return TRUE;
    /* The previews change no slice, and their addresses mean nothing to another process. */
    g_autoptr(BfGraph) plain = outcome->graph = build(work, NULL, FALSE, error);
    return plain && try_doubted_axes(work->session, &work->recipe, &work->findings.axis, error) &&
           report_write(outcome, error);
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
    outcome.finding_seconds = seconds_since(&time);
    if (!look(&work, error))
        return FALSE;
    if (!isnan(work.options.try_axis[0]))
        return try_axes(session, &work.recipe, work.options.try_axis, error) && pass_strictly(&work, NULL, error);
    if (!decide(&work, error))
        return FALSE;
    outcome.probing_seconds = seconds_since(&time);

    g_autoptr(Preview) preview = to_files ? preview_new(&work.recipe, error) : NULL;
    g_autoptr(BfGraph) graph = preview || !to_files ? build(&work, preview, FALSE, error) : NULL;
    g_autoptr(BfRun) run = graph ? session_new_run(session, graph) : NULL;
    Folder folder = {session, &work.recipe, .overwrite = work.options.overwrite};
    if (run && to_files)
        folder_watch(&folder, run);
    if (!run || !session->runner(run, session->runner_data, error))
        return FALSE;
    outcome.running_seconds = seconds_since(&time);
    outcome.run = run;
    outcome.preview = preview;
    if (bf_run_is_complete(run) && !folder.keeps_report &&
        !(finish(&work, &outcome, error) && (!to_files || folder_sync(&folder, run, error))))
        return FALSE;
    return pass_strictly(&work, run, error);
}
