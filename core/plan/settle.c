/* Settles shape, sample type and length on every edge, from the sources down. */
#include "phases.h"
#include "text.h"

/* Kernels hold coordinates in an int, and byte counts must not overflow. */
static const gint64 LONGEST_SIDE = 1 << 30, MOST_SAMPLES = (gint64)1 << 40;

/* Inputs advance in step until the longest ends. */
static gint64 joint_length(BfTask *task)
{
    gint64 longest = 0;
    int empty = -1;

    for (int port = 0; port < bf_inputs(task); port++) {
        const gint64 length = bf_input(task, port)->length;
        longest = length == BF_UNKNOWN || longest == BF_UNKNOWN ? BF_UNKNOWN : MAX(longest, length);
        empty = length == 0 ? port : empty;
    }
    if (empty >= 0 && longest > 0 && !task->step->gathers)
        bf_fail(task, BF_ERROR_INPUT, "its input %d, from '%s', has no frames", empty,
                bf_step_input(task->step, empty)->name);
    return longest;
}

static void start_from_input(BfStep *step)
{
    BfFormat *out = &step->output;

    if (step->filter.kind == BF_SOURCE) {
        *out = (BfFormat){.width = 1, .height = 1, .depth = 1, .length = BF_UNKNOWN, .dimensions = 2};
        return;
    }
    *out = bf_step_input(step, 0)->output;
    step->info.provenance = bf_step_input(step, 0)->info.provenance;
    const gint64 length = joint_length(step->task);
    /* Repeating or reordering frames moves the shallow one. */
    if (out->missing_planes && (step->filter.kind == BF_STREAM || length != out->length))
        out->missing_planes = BF_UNKNOWN;
    if (!step->gathers)
        out->length = length;
}

static void check_output(BfStep *step, const BfFormat *before)
{
    BfFormat *out = &step->output;
    const BfFilter *filter = &step->filter;

    if (filter->kind != BF_SOURCE && !bf_step_takes_any(step) && !(filter->flags & BF_RAW_SAMPLES))
        out->sample = BF_F32;
    if (filter->kind <= BF_FRAME)
        out->length = before->length;
    if (out->depth != before->depth && out->missing_planes == before->missing_planes && out->missing_planes)
        out->missing_planes = out->depth == 1 ? 0 : BF_UNKNOWN;
    if (out->depth > 1)
        out->dimensions = 3;
    if (filter->kind == BF_SOURCE && out->length == BF_UNKNOWN)
        step->filter.flags |= BF_IN_TURN;

    const gint64 smallest = MIN(out->width, MIN(out->height, out->depth));
    const gint64 largest = MAX(out->width, MAX(out->height, out->depth));
    if (smallest < 1 || out->length < BF_UNKNOWN)
        bf_fail(step->task, BF_ERROR_PIPELINE, "its frames would be empty: %ld x %ld x %ld", out->width, out->height,
                out->depth);
    else if (largest > LONGEST_SIDE || out->width * out->height > MOST_SAMPLES / out->depth)
        bf_fail(step->task, BF_ERROR_PIPELINE,
                "frames of %ld x %ld x %ld exceed the limit of 2^30 samples a side and 2^40 in all", out->width,
                out->height, out->depth);
    if (filter->kind == BF_FRAME && !filter->process && !filter->kernel_file && !filter->kernel_source)
        bf_fail(step->task, BF_ERROR_PIPELINE, "a frame filter needs `process` or a kernel");
}

static void settle(BfStep *step)
{
    start_from_input(step);
    const BfFormat before = step->output;

    step->properties = bf_properties_value(step);
    if (step->filter.describe && !step->task->error)
        bf_task_call(step->task, step->filter.describe);
    if (step->filter.kind == BF_PIXEL && !step->task->error)
        bf_pixel_settle(step);
    if (!step->task->error)
        check_output(step, &before);
    step->wanted = bf_whole(&step->output);
    step->on_device = bf_filter_uses_device(&step->filter) || step->resident;
    for (int port = 0; bf_step_takes_any(step) && port < bf_step_ports(step); port++)
        step->on_device |= bf_step_input(step, port)->on_device;
}

static gboolean settle_all(BfPlan *plan, GError **error)
{
    gboolean needs_device = FALSE;

    BF_FOR_STEPS (step, plan->order) {
        settle(step);
        /* A source that was stopped has no format to go on with. */
        if (bf_journal_stopped(&plan->context->journal))
            return bf_set_error(error, BF_ERROR_CANCELLED, "cancelled");
        if (!bf_task_check(step->task, error))
            return FALSE;
        needs_device |= step->on_device;
    }
    return !needs_device || bf_context_open_devices(plan->context, error);
}

gboolean bf_settle_formats(BfPlan *plan, GError **error)
{
    gboolean warms_up = FALSE;

    /* Opening a GPU takes longer than indexing most inputs, so both go on at once. */
    BF_FOR_STEPS (step, plan->order)
        warms_up |= bf_filter_uses_device(&step->filter);
    if (warms_up)
        bf_resources_warm_up(plan->context->resources);
    if (settle_all(plan, error))
        return TRUE;
    /* A program may exit on this error, which a driver that is being loaded does not survive. */
    if (warms_up)
        bf_resources_wait(plan->context->resources);
    return FALSE;
}
