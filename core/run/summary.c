/* What a run planned and did: as typed queries, and as JSON. */
#include "plan/explain.h"
#include "run.h"
#include "text.h"

const BfWarning *bf_run_warning(BfRun *run, int index)
{
    return bf_journal_warning(&run->context.journal, (guint)index);
}

void bf_run_tell_warnings(BfRun *run)
{
    while (run->on_warning && bf_run_warning(run, (int)run->warnings_told))
        run->on_warning(bf_run_warning(run, (int)run->warnings_told++)->message, run->warning_data);
}

const BfFormat *bf_run_format(BfRun *run, const char *node)
{
    g_return_val_if_fail(run->plan, NULL);
    BF_FOR_STEPS (step, run->plan->steps)
        if (g_str_equal(step->name, node))
            return &step->output;
    return NULL;
}

gboolean bf_run_is_resumable(BfRun *run)
{
    g_autofree char *obstacle = run->plan ? bf_why_unshareable(run->plan->order) : NULL;
    return !obstacle;
}

char *bf_run_digest(BfRun *run)
{
    g_return_val_if_fail(run->plan && run->plan->steps->len, NULL);
    const BfShare *share = bf_share(((BfStep *)run->plan->steps->pdata[0])->task);
    return g_strconcat(share->graph, share->inputs, NULL);
}

gboolean bf_run_is_complete(BfRun *run)
{
    return run->execution && !run->context.journal.failed && run->context.sharing.complete;
}

gint64 bf_run_peak_memory(BfRun *run)
{
    return (gint64)bf_pool_peak(run->context.lease.host) + run->context.lease.stores.peak;
}

static BfDeviceUse use_of(BfRun *run, int number)
{
    const BfDeviceInfo *info = bf_context_gpu(&run->context, number)->info;
    const BfDeviceWork *work = &run->execution->work[number];

    return (BfDeviceUse){run->context.sharing.share.index,
                         info->index,
                         info->name,
                         work->parts,
                         work->batches,
                         (gint64)bf_pool_peak(run->context.lease.devices[number])};
}

void bf_run_list_devices(BfRun *run)
{
    for (int i = 0; i < bf_context_devices(&run->context); i++) {
        const BfDeviceUse use = use_of(run, i);
        g_array_append_val(run->devices, use);
    }
}

const BfDeviceUse *bf_run_device(BfRun *run, int index)
{
    return (guint)index < run->devices->len ? &g_array_index(run->devices, BfDeviceUse, index) : NULL;
}

void bf_run_list_results(BfRun *run)
{
    g_array_set_size(run->results, 0);
    BF_FOR_STEPS (step, run->plan->steps) {
        for (int i = 0; step->filter.results[i].name; i++) {
            const BfRunResult result = {step->name, step->filter.results[i].name, step->account->outcomes[i].value};
            if (step->account->outcomes[i].published)
                g_array_append_val(run->results, result);
        }
    }
}

const BfRunResult *bf_run_result_at(BfRun *run, int index)
{
    return (guint)index < run->results->len ? &g_array_index(run->results, BfRunResult, index) : NULL;
}

gboolean bf_run_result(BfRun *run, const char *node, const char *result, double *value)
{
    /* Filters may publish while they are planned. */
    if (run->plan && !run->execution)
        bf_run_list_results(run);
    for (int i = 0; bf_run_result_at(run, i); i++) {
        const BfRunResult *found = bf_run_result_at(run, i);
        if (g_str_equal(found->node, node) && g_str_equal(found->name, result)) {
            *value = found->value;
            return TRUE;
        }
    }
    return FALSE;
}

static void explain_stages(JsonBuilder *builder, const BfRun *run)
{
    const GPtrArray *stages = run->execution ? run->execution->stages : run->plan ? run->plan->stages : NULL;
    g_autofree gint64 *stored = run->execution ? g_new(gint64, run->plan->steps->len) : NULL;
    gint64 device_budget = run->plan && run->context.gpus ? run->plan->device_budget : 0;

    for (guint i = 0; stored && i < run->plan->steps->len; i++)
        stored[i] = run->execution->flows[i].done;
    for (guint i = 0; stages && i < stages->len; i++)
        device_budget = MIN(device_budget, ((BfStage *)stages->pdata[i])->device_budget);
    bf_json_int(builder, "host_budget", run->plan ? run->plan->host_budget : 0);
    bf_json_int(builder, "device_budget", device_budget);
    bf_json_begin_array(builder, "stages");
    for (guint i = 0; stages && i < stages->len; i++)
        bf_explain_stage(builder, stages->pdata[i], stored);
    json_builder_end_array(builder);
}

static void explain_device(JsonBuilder *builder, BfRun *run, int number)
{
    BfGpu *gpu = bf_context_gpu(&run->context, number);

    json_builder_begin_object(builder);
    bf_json_int(builder, "index", gpu->info->index);
    bf_json_string(builder, "name", gpu->info->name);
    bf_json_string(builder, "driver", gpu->info->driver);
    bf_json_int(builder, "programs_compiled", g_atomic_int_get(&gpu->compiled));
    if (run->execution) {
        const BfDeviceUse use = use_of(run, number);
        bf_json_int(builder, "parts", use.parts);
        bf_json_int(builder, "batches", use.batches);
        bf_json_int(builder, "peak_memory", use.peak_memory);
    }
    json_builder_end_object(builder);
}

static void explain_results(JsonBuilder *builder, const BfRun *run)
{
    bf_json_begin_object(builder, "results");
    BF_FOR_STEPS (step, run->plan->steps) {
        if (!step->filter.results->name)
            continue;
        bf_json_begin_object(builder, step->name);
        for (int i = 0; step->filter.results[i].name; i++)
            if (step->account->outcomes[i].published)
                bf_json_double(builder, step->filter.results[i].name, step->account->outcomes[i].value);
        json_builder_end_object(builder);
    }
    json_builder_end_object(builder);
}

static void explain_share(JsonBuilder *builder, BfRun *run)
{
    const BfSharing *sharing = &run->context.sharing;

    bf_json_bool(builder, "resumable", bf_run_is_resumable(run));
    if (run->plan && run->plan->missing) {
        bf_json_begin_object(builder, "share");
        bf_json_int(builder, "index", sharing->share.index);
        bf_json_int(builder, "count", sharing->share.count);
        bf_json_bool(builder, "resumed", sharing->stored->len > 0);
        bf_json_string(builder, "graph", sharing->share.graph);
        bf_json_string(builder, "inputs", sharing->share.inputs);
        json_builder_end_object(builder);
    }
    if (run->shares) {
        json_builder_set_member_name(builder, "shares");
        json_builder_add_value(builder, json_node_copy(run->shares));
    }
}

char *bf_run_to_json(BfRun *run)
{
    g_autoptr(JsonBuilder) builder = json_builder_new();

    json_builder_begin_object(builder);
    explain_stages(builder, run);
    bf_json_begin_array(builder, "devices");
    for (int i = 0; i < bf_context_devices(&run->context); i++)
        explain_device(builder, run, i);
    json_builder_end_array(builder);
    explain_share(builder, run);
    for (int codes = 0; codes < 2; codes++) {
        bf_json_begin_array(builder, codes ? "warning_codes" : "warnings");
        for (int i = 0; bf_run_warning(run, i); i++)
            bf_json_string(builder, NULL, codes ? bf_run_warning(run, i)->code : bf_run_warning(run, i)->message);
        json_builder_end_array(builder);
    }
    if (run->execution) {
        bf_json_double(builder, "seconds", (double)(run->execution->ended - run->execution->began) / G_USEC_PER_SEC);
        bf_json_int(builder, "peak_memory", bf_run_peak_memory(run));
        bf_json_int(builder, "scratch_bytes", run->context.lease.stores.spilled);
        explain_results(builder, run);
    }
    json_builder_end_object(builder);
    return bf_json_text(builder);
}

char *bf_run_to_dot(BfRun *run)
{
    g_return_val_if_fail(run->plan, NULL);
    return bf_draw_plan(run->plan);
}

char *bf_run_to_text(BfRun *run)
{
    g_return_val_if_fail(run->plan, NULL);
    return bf_tell_plan(run->plan);
}
