/* The base of pixel filters: checks them, fuses neighbours and writes their kernel. */
#include "phases.h"
#include "text.h"

/* OpenCL promises only 1 KiB of kernel arguments. */
enum { MOST_FUSED = 8, MOST_INPUTS = 8 };

static gboolean reads_arrays(const BfStep *step)
{
    const char *code = step->filter.body ? step->filter.body : step->filter.expression;
    return g_regex_match_simple("\\b(input|output)\\b", code, G_REGEX_RAW, 0);
}

void bf_pixel_settle(BfStep *step)
{
    BfFilter *filter = &step->filter;

    bf_require_same_size(step->task);
    if (!filter->expression && !filter->body) {
        bf_fail(step->task, BF_ERROR_PIPELINE, "a pixel filter needs an expression");
        return;
    }
    filter->needs = reads_arrays(step) ? NULL : bf_same_rows;
    filter->margin = 0;
    step->members = g_ptr_array_new();
    g_ptr_array_add(step->members, step);
}

static gboolean can_fuse(const BfStep *producer, const BfStep *consumer)
{
    return producer->filter.kind == BF_PIXEL && producer->consumers->len == 1 && producer->filter.needs &&
           consumer->filter.needs && producer->members->len < MOST_FUSED &&
           bf_step_ports(producer) + bf_step_ports(consumer) - 1 <= MOST_INPUTS;
}

/* The consumer takes over the producer's inputs, ahead of its own others. */
static void fuse(BfStep *producer, BfStep *consumer)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_copy(producer->inputs, NULL, NULL);

    for (int port = 0; port < bf_step_ports(producer); port++)
        bf_step_relink(NULL, producer, port);
    for (int port = 0; port < bf_step_ports(consumer); port++) {
        if (port > 0)
            g_ptr_array_add(inputs, bf_step_input(consumer, port));
        bf_step_relink(NULL, consumer, port);
    }
    g_ptr_array_set_size(consumer->inputs, 0);
    BF_FOR_STEPS (input, inputs)
        bf_step_link(input, consumer);
    for (guint i = 0; i < producer->members->len; i++) {
        g_ptr_array_insert(consumer->members, (int)i, producer->members->pdata[i]);
        ((BfStep *)producer->members->pdata[i])->fused_into = consumer;
    }
}

static void write_function(GString *source, const BfStep *member, guint number)
{
    const BfFilter *filter = &member->filter;
    g_autofree char *type_name = g_strdup_printf("BfProperties%u", number);
    g_autofree char *type = bf_properties_type(member, type_name), *label = bf_quote(filter->name);

    g_string_append_printf(source, "%sfloat bf_pixel%u(float v", type, number);
    for (int port = 1; port < filter->inputs; port++)
        g_string_append_printf(source, ", float v%d", port);
    g_string_append_printf(source,
                           ", int x, int y, int z, int width, int height, int depth, %s p,\n"
                           "    global const float *input, global float *output)\n{\n#line 1 %s\n",
                           type_name, label);
    if (filter->body)
        g_string_append_printf(source, "%s\n}\n", filter->body);
    else
        g_string_append_printf(source, "return (%s\n);\n}\n", filter->expression);
}

static char *write_source(const BfStep *step)
{
    /* Without contraction a filter gives the same bits whether it is fused or not. */
    GString *source = g_string_new("#include \"beamflow.cl\"\n#pragma OPENCL FP_CONTRACT OFF\n");
    int port = 1;

    for (guint i = 0; i < step->members->len; i++)
        write_function(source, step->members->pdata[i], i);
    g_string_append(source, "kernel void pixels(");
    for (int i = 0; i < bf_step_ports(step); i++)
        g_string_append_printf(source, "BF_IN(in%d), ", i);
    g_string_append(source, "BF_OUT(out)");
    for (guint i = 0; i < step->members->len; i++)
        g_string_append_printf(source, ", BfProperties%u p%u", i, i);
    g_string_append(source, ")\n{\n    BF_EACH_PIXEL(out);\n    float v = BF_AT(in0, x, y);\n");
    for (guint i = 0; i < step->members->len; i++) {
        g_string_append_printf(source, "    v = bf_pixel%u(v", i);
        for (int other = 1; other < ((BfStep *)step->members->pdata[i])->filter.inputs; other++)
            g_string_append_printf(source, ", BF_AT(in%d, x, y)", port++);
        g_string_append_printf(source,
                               ", x, y, z, out_view.width, out_view.height, out_view.depth, p%u,\n"
                               "        BF_FRAME(in0), BF_FRAME(out));\n",
                               i);
    }
    return g_string_free(g_string_append(source, "    BF_AT(out, x, y) = v;\n}\n"), FALSE);
}

static void process_pixels(BfTask *task)
{
    const GPtrArray *members = task->step->members;
    BfArg args[BF_MOST_PORTS + 1 + MOST_FUSED];
    gsize count = bf_task_frame_args(task, args);

    BF_FOR_STEPS (member, members) {
        GBytes *value = member->properties;
        args[count++] = (BfArg){BF_ARG_BYTES, g_bytes_get_data(value, NULL), (gint64)g_bytes_get_size(value), 0};
    }
    bf_launch(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), args, count);
}

void bf_fuse_pixels(BfPlan *plan)
{
    BF_FOR_STEPS (step, plan->order) {
        if (step->filter.kind != BF_PIXEL)
            continue;
        step->filter.inputs = bf_step_ports(step);
        if (can_fuse(bf_step_input(step, 0), step))
            fuse(bf_step_input(step, 0), step);
    }
    for (guint i = plan->order->len; i-- > 0;) {
        BfStep *step = plan->order->pdata[i];
        if (step->fused_into) {
            g_ptr_array_remove_index(plan->order, i);
        } else if (step->filter.kind == BF_PIXEL) {
            step->filter.kernel_file = step->filter.kernel = NULL;
            step->filter.kernel_source = bf_keep(step->task, write_source(step), g_free);
            step->filter.process = process_pixels;
        }
    }
}
