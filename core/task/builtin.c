/* The filters that every registry has: those that the graph format itself defines, `select`, which
 * scatters, and the ends of a stack. */
#include "task.h"

static void pass_on(BfTask *task)
{
    bf_emit(task, bf_in(task, 0));
}

gboolean bf_is_placeholder(const BfFilter *filter)
{
    return filter->process == pass_on;
}

static const BfProperty select_properties[] = {
    BF_ULONG("first", 0, "Index of the first frame to pass on"),
    BF_ULONG("number", 0x1p63, "Most frames to pass on"),
    BF_UINT("step", 1, 1, G_MAXUINT, "Distance between the frames that are passed on"),
    {0},
};

static void describe_select(BfTask *task)
{
    BfFormat *out = bf_output(task);
    const gint64 first = bf_int(task, "first");

    *bf_output_info(task) = *bf_input_info(task, 0);
    if (out->depth == 1)
        bf_output_info(task)->voxel_size[2] *= bf_float(task, "step");
    if (out->length == BF_UNKNOWN)
        return;
    out->length = first < out->length ? (out->length - first - 1) / bf_int(task, "step") + 1 : 0;
    out->length = MIN(out->length, bf_int(task, "number"));
}

/* The input frame behind an output frame. */
static gint64 selected(BfTask *task, gint64 index)
{
    const gint64 first = bf_int(task, "first"), step = bf_int(task, "step");
    return index >= (BF_ALL - 1 - first) / step ? BF_ALL - 1 : first + index * step;
}

static void select_needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    const gint64 end = MIN(region->end, bf_int(task, "number"));
    region->first = selected(task, region->first);
    region->end = end > 0 ? selected(task, end - 1) + 1 : 0;
}

static void select_frames(BfTask *task)
{
    BfFrames *in = bf_in(task, 0);
    const gint64 first = bf_int(task, "first"), step = bf_int(task, "step");

    if (step == 1)
        bf_emit(task, in);
    for (gint64 i = 0; step > 1 && i < in->count; i++)
        if ((in->first + i - first) % step == 0)
            bf_emit(task, bf_slice(task, in, i, 1));
}

static const BfFilter select_filter = {
    .name = "select",
    .summary = "Pass on a range of frames; only what they need is read and computed",
    .kind = BF_STREAM,
    .flags = BF_ANYWHERE,
    .properties = select_properties,
    .describe = describe_select,
    .needs = select_needs,
    .process = select_frames,
};

static const BfFilter copy_filter = {.name = "[copy]",
                                     .summary = "Pass frames on; the fan-out point of tofu's graphs",
                                     .kind = BF_STREAM,
                                     .flags = BF_ANYWHERE,
                                     .process = pass_on};

static const BfFilter dummy_filter = {.name = "[dummy]",
                                      .summary = "Pass frames on; UFO's placeholder",
                                      .kind = BF_STREAM,
                                      .flags = BF_ANYWHERE,
                                      .process = pass_on};

BfRegistry *bf_registry_new(void)
{
    static const BfFilter *const filters[] = {&select_filter, &copy_filter, &dummy_filter, &bf_stack_in_filter,
                                              &bf_stack_out_filter};

    return bf_registry_load(&(BfModule){BF_PLUGIN_API, sizeof(BfFilter), sizeof(BfProperty), sizeof(BfResult), filters,
                                        filters + G_N_ELEMENTS(filters)});
}
