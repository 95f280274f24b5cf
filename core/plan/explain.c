#include "explain.h"

#include "regions.h"
#include "text.h"

static const char *const samples[] = {"float32", "uint8", "int8", "uint16", "int16", "uint32", "int32"};

static void explain_step(JsonBuilder *builder, const BfStep *step, const BfDuty *duty, const gint64 *stored)
{
    const BfFormat *format = &step->output;

    json_builder_begin_object(builder);
    bf_json_string(builder, "name", step->name);
    bf_json_string(builder, "filter", step->filter.name);
    bf_json_string(builder, "runs_on", bf_filter_uses_device(&step->filter) ? "device" : "host");
    bf_json_int(builder, "width", format->width);
    bf_json_int(builder, "height", format->height);
    bf_json_int(builder, "depth", format->depth);
    bf_json_int(builder, "frames", format->length);
    bf_json_string(builder, "sample", samples[format->sample]);
    bf_json_bool(builder, "complex", format->is_complex);
    bf_json_int(builder, "batch", duty->batch);
    bf_json_int(builder, "rows_in_part", duty->region.row_end - duty->region.row);
    bf_json_begin_array(builder, "fused");
    for (guint i = 0; step->members && i + 1 < step->members->len; i++)
        bf_json_string(builder, NULL, ((BfStep *)step->members->pdata[i])->name);
    json_builder_end_array(builder);
    if (stored && step->filter.kind == BF_SINK)
        bf_json_int(builder, "stored", stored[step->index]);
    json_builder_end_object(builder);
}

void bf_explain_stage(JsonBuilder *builder, const BfStage *stage, const gint64 *stored)
{
    const BfRange *first = &g_array_index(stage->parts, BfRange, 0);
    g_autoptr(BfDuties) duties = bf_duties_for_part(stage, bf_stage_part(stage, 0));

    bf_duties_size(duties, stage, &stage->sizes);
    json_builder_begin_object(builder);
    bf_json_int(builder, "parts", stage->parts->len);
    bf_json_int(builder, "frames_in_part", first->end - first->first);
    bf_json_int(builder, "parts_at_once", MIN(stage->sizes.lanes, (int)stage->parts->len));
    bf_json_int(builder, "host_memory", stage->sizes.host_bytes);
    bf_json_int(builder, "device_memory", stage->sizes.device_bytes);
    bf_json_begin_array(builder, "nodes");
    BF_FOR_STEPS (step, stage->steps)
        explain_step(builder, step, &duties->of[step->index], stored);
    json_builder_end_array(builder);
    json_builder_end_object(builder);
}

static void tell_step(GString *text, const BfStep *step, const BfDuty *duty)
{
    const BfFormat *format = &step->output;
    g_autofree char *length = format->length < 0 ? g_strdup("live") : g_strdup_printf("%ld", format->length);
    g_autofree char *depth = format->depth > 1 ? g_strdup_printf(" x %ld", format->depth) : g_strdup("");
    g_autofree char *shape = g_strdup_printf("%ld x %ld%s %s%s", format->width, format->height, depth,
                                             samples[format->sample], format->is_complex ? " complex" : "");

    g_string_append_printf(text, "  %-24s %-22s %7s of %-28s %-6s batch %ld", step->name, step->filter.name, length,
                           shape, bf_filter_uses_device(&step->filter) ? "device" : "host", duty->batch);
    for (guint i = 0; step->members && i + 1 < step->members->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : ", fused with ", ((BfStep *)step->members->pdata[i])->name);
    g_string_append_c(text, '\n');
}

static void tell_stage(GString *text, const BfStage *stage, guint number)
{
    g_autoptr(BfDuties) duties = bf_duties_for_part(stage, bf_stage_part(stage, 0));
    g_autofree char *host = g_format_size_full(stage->sizes.host_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *device = g_format_size_full(stage->sizes.device_bytes, G_FORMAT_SIZE_IEC_UNITS);
    const BfRange *first = bf_stage_part(stage, 0);

    bf_duties_size(duties, stage, &stage->sizes);
    g_string_append_printf(text, "Stage %u: %u part%s", number, stage->parts->len, first ? "s" : "");
    if (first)
        g_string_append_printf(text, " of %ld frames, %d at once on each device", first->end - first->first,
                               stage->sizes.lanes);
    g_string_append_printf(text, "; at most %s of host memory and %s on a device\n", host, device);
    BF_FOR_STEPS (step, stage->steps)
        tell_step(text, step, &duties->of[step->index]);
}

char *bf_tell_plan(const BfPlan *plan)
{
    g_autofree char *host = g_format_size_full(plan->host_budget, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *device = g_format_size_full(plan->device_budget, G_FORMAT_SIZE_IEC_UNITS);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < plan->stages->len; i++)
        tell_stage(text, plan->stages->pdata[i], i + 1);
    g_string_append_printf(text, "Host: a budget of %s%s", host, plan->context->gpus ? "" : "\nNo device is needed.");
    for (int i = 0; i < bf_context_devices(plan->context); i++) {
        const BfDeviceInfo *info = bf_context_gpu(plan->context, i)->info;
        g_string_append_printf(text, "\nDevice %d: %s, a budget of %s", info->index, info->name, device);
    }
    return g_string_free(text, FALSE);
}

static void draw_step(GString *dot, const BfStep *step)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; step->members && i + 1 < step->members->len; i++)
        g_string_append_printf(text, "%s + ", ((BfStep *)step->members->pdata[i])->name);
    g_string_append_printf(text, "%s\n%s", step->name, step->filter.name);
    g_autofree char *label = bf_quote(text->str);
    g_string_append_printf(dot, "  n%d [label=%s%s];\n", step->index, label,
                           bf_filter_uses_device(&step->filter) ? ", style=filled" : "");
    for (int port = 0; port < bf_step_ports(step); port++) {
        const BfStep *producer = bf_step_input(step, port);
        g_string_append_printf(dot, "  n%d -> n%d [label=\"%ld x %ld\"];\n", producer->index, step->index,
                               producer->output.width, producer->output.height);
    }
    if (step->stager && step->filter.kind == BF_SOURCE)
        g_string_append_printf(dot, "  n%d -> n%d [style=dashed];\n", step->stager->index, step->index);
}

char *bf_draw_plan(const BfPlan *plan)
{
    GString *dot = g_string_new("digraph beamflow {\n  node [shape=box];\n");
    BF_FOR_STEPS (step, plan->order)
        draw_step(dot, step);
    return g_string_free(g_string_append(dot, "}\n"), FALSE);
}
