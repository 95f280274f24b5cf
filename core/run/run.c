/* A run's life: settings, planning, executing. */
#include "run.h"

#include "task/memo.h"
#include "text.h"

BfRun *bf_run_new(BfGraph *graph, BfResources *resources)
{
    BfRun *run = g_new0(BfRun, 1);

    run->graph = bf_graph_copy(graph);
    run->devices = g_array_new(FALSE, FALSE, sizeof(BfDeviceUse));
    run->results = g_array_new(FALSE, FALSE, sizeof(BfRunResult));
    bf_context_init(&run->context, run->graph, resources);
    for (guint i = 0; i < graph->warnings->len; i++)
        bf_journal_warn(&run->context.journal, "syntax", "%s", (char *)graph->warnings->pdata[i]);
    return run;
}

void bf_run_free(BfRun *run)
{
    g_clear_pointer(&run->execution, bf_execution_free);
    g_clear_pointer(&run->plan, bf_plan_free);
    g_clear_pointer(&run->context.memo, bf_memo_unref);
    bf_context_clear(&run->context);
    bf_graph_free(run->graph);
    g_array_unref(run->devices);
    g_array_unref(run->results);
    g_clear_pointer(&run->shares, json_node_unref);
    g_free(run->trace_path);
    g_free(run);
}

void bf_run_set_limit(BfRun *run, BfLimit limit, gint64 value)
{
    g_return_if_fail((unsigned)limit < BF_N_LIMITS && !run->plan);
    run->limits[limit] = MAX(value, 0);
}

void bf_run_set_scratch(BfRun *run, const char *folder)
{
    bf_room_set_scratch(&run->context.lease.stores, folder);
}

void bf_run_set_memo(BfRun *run, BfMemo *memo)
{
    g_return_if_fail(!run->plan && !run->context.memo);
    run->context.memo = bf_memo_ref(memo);
}

void bf_run_set_trace(BfRun *run, const char *path)
{
    g_free(run->trace_path);
    run->trace_path = g_strdup(path);
    if (!run->context.trace)
        run->context.trace = bf_trace_new();
    bf_resources_enable_profiling(run->context.resources);
}

void bf_run_set_share(BfRun *run, int index, int count)
{
    g_return_if_fail(index >= 0 && index < count && !run->plan);
    run->context.sharing.share.index = index;
    run->context.sharing.share.count = count;
    run->context.sharing.complete = index == 0;
}

void bf_run_enable_resume(BfRun *run)
{
    g_return_if_fail(!run->plan);
    run->context.sharing.share.resume = TRUE;
}

void bf_run_enable_sync(BfRun *run)
{
    g_return_if_fail(!run->plan);
    run->context.sharing.share.sync = TRUE;
}

gboolean bf_run_is_synced(BfRun *run)
{
    return run->context.sharing.share.sync;
}

gboolean bf_run_is_idle(BfRun *run)
{
    return run->context.sharing.share.resume && run->plan && run->plan->missing && run->plan->missing->len == 0;
}

gboolean bf_run_is_input(BfRun *run, const char *path)
{
    return bf_sharing_has_input(&run->context.sharing, path);
}

void bf_run_on_start(BfRun *run, BfStartFunc func, void *data)
{
    run->on_start = func;
    run->start_data = data;
}

void bf_run_enable_timestamps(BfRun *run)
{
    run->timestamps = TRUE;
}

void bf_run_on_progress(BfRun *run, BfProgressFunc func, void *data)
{
    run->on_progress = func;
    run->progress_data = data;
}

void bf_run_on_warning(BfRun *run, BfWarningFunc func, void *data)
{
    run->on_warning = func;
    run->warning_data = data;
}

void bf_run_cancel(BfRun *run)
{
    run->context.journal.cancelled = TRUE;
}

void bf_run_cancel_on(BfRun *run, const int *flag)
{
    run->context.journal.cancel_flag = flag;
}

gboolean bf_run_plan(BfRun *run, GError **error)
{
    const gint64 began = g_get_monotonic_time();

    if (!run->plan) {
        bf_context_set_threads(&run->context, run->limits[BF_LIMIT_THREADS]);
        run->plan = bf_plan_new(&run->context, run->graph, run->limits);
        bf_trace_host(run->context.trace, "plan", "plan", began);
        bf_run_tell_warnings(run);
    }
    return bf_journal_outcome(&run->context.journal, error);
}

gboolean bf_run_prepare(BfRun *run, GError **error)
{
    if (!bf_run_plan(run, error))
        return FALSE;
    if (run->trace_path && bf_run_is_input(run, run->trace_path))
        return bf_set_error(error, BF_ERROR_PIPELINE, "%s is an input of this run, so it cannot take the trace",
                            run->trace_path);
    if (!run->prepared)
        bf_prepare_sinks(run->plan);
    run->prepared = TRUE;
    bf_run_tell_warnings(run);
    return bf_journal_outcome(&run->context.journal, error);
}

typedef struct {
    BfRun *run;
    const double *frames;
} Report;

static void report(void *data)
{
    BfRun *run = ((Report *)data)->run;

    bf_run_tell_warnings(run);
    if (((Report *)data)->frames) {
        const BfProgress progress = bf_progress_of(run->execution, ((Report *)data)->frames);
        run->on_progress(&progress, run->progress_data);
    }
}

gboolean bf_run_execute(BfRun *run, GError **error)
{
    BfContext *context = &run->context;
    GError *trace_error = NULL;

    if (run->execution)
        return bf_set_error(error, BF_ERROR_FAILED, "a run executes only once");
    if (!bf_run_prepare(run, error) || (run->on_start && !run->on_start(run, run->start_data, error)))
        return FALSE;
    g_autofree double *frames = run->on_progress ? bf_frames_to_move(run->plan) : NULL;
    run->execution = bf_execution_new(run->plan, run->timestamps);
    bf_execution_run(run->execution, report, &(Report){run, frames});
    context->sharing.share.interrupted = context->journal.cancelled;

    bf_run_list_devices(run);
    bf_run_list_results(run);
    if (context->trace && !bf_trace_save(context->trace, run->trace_path, &trace_error))
        bf_journal_fail(&context->journal, trace_error);
    return bf_journal_outcome(&context->journal, error);
}
