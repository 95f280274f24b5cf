/* A reconstruction from start to end: options, scan, findings, recipe, graph and report. */
#include "recipe/folder.h"
#include "work.h"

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
    return work_begin(tomo, &work, error) && work_look(&work, error) && work_decide(&work, error) &&
                   pass_strictly(&work, NULL, error)
               ? work_build(&work, NULL, FALSE, error)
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
    g_autoptr(BfGraph) plain = outcome->graph = work_build(work, NULL, FALSE, error);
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

    if (!work_begin(tomo, &work, error))
        return FALSE;
    outcome.finding_seconds = seconds_since(&time);
    if (!work_look(&work, error))
        return FALSE;
    if (!isnan(work.options.try_axis[0]))
        return try_axes(session, &work.recipe, work.options.try_axis, error) && pass_strictly(&work, NULL, error);
    if (!work_decide(&work, error))
        return FALSE;
    outcome.probing_seconds = seconds_since(&time);

    g_autoptr(Preview) preview = to_files ? preview_new(&work.recipe, error) : NULL;
    g_autoptr(BfGraph) graph = preview || !to_files ? work_build(&work, preview, FALSE, error) : NULL;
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
