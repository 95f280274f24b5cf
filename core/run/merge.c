/* One outcome from the outcomes of all shares. */
#include "run.h"
#include "text.h"

#include <math.h>

static JsonObject *object_in(JsonObject *object, const char *key)
{
    JsonNode *node = object ? json_object_get_member(object, key) : NULL;
    return node && JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

static void merge_result(const BfPlan *plan, const BfStep *step, int index, JsonObject *summary)
{
    const BfResult *result = &step->filter.results[index];
    JsonObject *results = object_in(object_in(summary, "results"), step->name);
    JsonNode *node = results ? json_object_get_member(results, result->name) : NULL;
    BfOutcome *outcome = &step->account->outcomes[index];

    if (!node)
        return;
    /* JSON has no infinities, so those are strings. */
    const double value = json_node_get_value_type(node) == G_TYPE_STRING
                             ? g_ascii_strtod(json_node_get_string(node), NULL)
                             : json_node_get_double(node);
    if (!outcome->published || result->merge == BF_MERGE_LAST)
        outcome->value = value;
    else if (result->merge == BF_MERGE_SUM && !g_ptr_array_find(plan->repeated, step, NULL))
        outcome->value += value;
    else
        outcome->value = result->merge == BF_MERGE_MIN ? fmin(outcome->value, value) : fmax(outcome->value, value);
    outcome->published = TRUE;
}

static void merge_warnings(BfRun *run, JsonObject *summary)
{
    JsonArray *warnings = json_object_get_array_member(summary, "warnings");
    JsonArray *codes = json_object_has_member(summary, "warning_codes")
                           ? json_object_get_array_member(summary, "warning_codes")
                           : NULL;

    for (guint i = 0; i < json_array_get_length(warnings); i++) {
        const char *message = json_array_get_string_element(warnings, i);
        int known = 0;
        while (bf_run_warning(run, known) && !g_str_equal(bf_run_warning(run, known)->message, message))
            known++;
        if (!bf_run_warning(run, known))
            bf_journal_warn(&run->context.journal, codes ? json_array_get_string_element(codes, i) : "", "%s", message);
    }
}

/* The names live as long as `share`. */
static void merge_devices(BfRun *run, JsonObject *share, int index)
{
    JsonArray *devices = json_object_get_array_member(share, "devices");

    for (guint i = 0; i < json_array_get_length(devices); i++) {
        JsonObject *device = json_array_get_object_element(devices, i);
        const BfDeviceUse use = {index,
                                 (int)json_object_get_int_member(device, "index"),
                                 json_object_get_string_member(device, "name"),
                                 json_object_get_int_member(device, "parts"),
                                 json_object_get_int_member(device, "batches"),
                                 json_object_get_int_member(device, "peak_memory")};
        g_array_append_val(run->devices, use);
    }
}

static void merge_summary(BfRun *run, JsonObject *summary)
{
    static const char *const kept[] = {"seconds", "devices"};
    JsonObject *share = json_object_new();

    BF_FOR_STEPS (step, run->plan->steps)
        for (int i = 0; step->filter.results[i].name; i++)
            merge_result(run->plan, step, i, summary);
    merge_warnings(run, summary);
    for (gsize i = 0; i < G_N_ELEMENTS(kept); i++)
        json_object_set_member(share, kept[i], json_object_dup_member(summary, kept[i]));
    merge_devices(run, share, (int)json_array_get_length(json_node_get_array(run->shares)));
    json_array_add_object_element(json_node_get_array(run->shares), share);
}

gboolean bf_run_merge(BfRun *run, const char *const *summaries, GError **error)
{
    g_autoptr(GPtrArray) parsed = g_ptr_array_new_with_free_func((GDestroyNotify)json_node_unref);

    g_return_val_if_fail(run->execution && !run->shares, FALSE);
    for (; *summaries; summaries++) {
        JsonNode *node = json_from_string(*summaries, NULL);
        if (node)
            g_ptr_array_add(parsed, node);
        if (!node || !JSON_NODE_HOLDS_OBJECT(node) || !object_in(json_node_get_object(node), "results"))
            return bf_set_error(error, BF_ERROR_FAILED, "a summary is not that of an executed run");
    }
    BF_FOR_STEPS (step, run->plan->steps)
        for (int i = 0; step->filter.results[i].name; i++)
            step->account->outcomes[i].published = FALSE;
    g_array_set_size(run->devices, 0);
    run->shares = json_node_new(JSON_NODE_ARRAY);
    json_node_take_array(run->shares, json_array_new());
    for (guint i = 0; i < parsed->len; i++)
        merge_summary(run, json_node_get_object(parsed->pdata[i]));
    bf_run_list_results(run);
    bf_run_tell_warnings(run);
    return TRUE;
}
