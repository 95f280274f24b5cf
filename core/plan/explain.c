#include "explain.h"

#include "regions.h"
#include "text.h"

static void explain_step(JsonBuilder *builder, const BfStep *step, const BfDuty *duty, const gint64 *stored)
{
    static const char *const samples[] = {"float32", "uint8", "int8", "uint16", "int16", "uint32", "int32"};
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
