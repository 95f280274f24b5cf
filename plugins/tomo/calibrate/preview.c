/* Cuts through a passing volume. They gather on the device, and are fetched once for each part. */
#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_POINTER("frame-pointer", "Gets one frame, as floats"),
    BF_POINTER("cuts-pointer", "Gets the middle row and then the middle column of every frame, as floats"),
    BF_ULONG("frame", 0, "Index of that one frame"),
    BF_UINT("step", 1, 1, 65536, "Pixels a side that are averaged into one; sizes are rounded up"),
    {0},
};

typedef struct {
    BfFrames *frame, *cuts;
} Preview;

static gint64 shrunk(BfTask *task, gint64 size)
{
    return (size - 1) / bf_int(task, "step") + 1;
}

static gint64 cut_length(BfTask *task)
{
    return shrunk(task, bf_output(task)->width) + shrunk(task, bf_output(task)->height);
}

static void describe(BfTask *task)
{
    if (bf_output(task)->length == BF_UNKNOWN || bf_output(task)->depth > 1)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes a known number of 2-D frames");
}

static void needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    region->row = 0;
    region->row_end = bf_output(task)->height;
}

/* It does not count the cuts' small growth with the part, or it would be planned as a holder. */
static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const BfFormat *out = bf_output(task);
    return sizeof(float) * (shrunk(task, out->width) * shrunk(task, out->height) +
                            (bf_pointer(task, "cuts-pointer") ? out->length * cut_length(task) : 0));
}

static void process(BfTask *task)
{
    Preview *preview = bf_state(task);
    BfFrames *in = bf_in(task, 0);
    const BfRegion *wanted = bf_wanted(task);
    const gint64 chosen = bf_int(task, "frame") - in->first, step = bf_int(task, "step");

    if (bf_pointer(task, "frame-pointer") && chosen >= 0 && chosen < in->count) {
        preview->frame = bf_hold(task, bf_new_shaped(task, 1, shrunk(task, in->width), shrunk(task, in->height), 1));
        BF_LAUNCH(task, bf_kernel(task, NULL, "shrink"), bf_grid_of(preview->frame), BF_AS_FRAMES(in),
                  BF_AS_FRAMES(preview->frame), BF_AS_INT(chosen), BF_AS_INT(step));
    }
    if (bf_pointer(task, "cuts-pointer")) {
        if (!preview->cuts)
            preview->cuts = bf_hold(task, bf_new_shaped(task, 1, cut_length(task), wanted->end - wanted->first, 1));
        BF_LAUNCH(task, bf_kernel(task, NULL, "cut"), bf_grid(cut_length(task), in->count, 1), BF_AS_FRAMES(in),
                  BF_AS_FRAMES(preview->cuts), BF_AS_INT(in->first - wanted->first), BF_AS_INT(step));
    }
    bf_emit(task, in);
}

static void fetch(BfTask *task, BfFrames *frames, float *to)
{
    const BfFrames *here = bf_on_host(task, frames);
    if (!bf_failed(task))
        memcpy(to, bf_data(here, 0), sizeof(float) * here->width * here->height);
}

static void flush(BfTask *task)
{
    const Preview *preview = bf_state(task);

    if (preview->frame)
        fetch(task, preview->frame, bf_pointer(task, "frame-pointer"));
    if (preview->cuts)
        fetch(task, preview->cuts,
              (float *)bf_pointer(task, "cuts-pointer") + bf_wanted(task)->first * cut_length(task));
}

BF_FILTER(preview, .name = "preview", .summary = "Pass frames on, and copy three cuts through them to an application",
          .kind = BF_STREAM, .properties = properties, .kernel_file = "tomo/preview.cl", .state_size = sizeof(Preview),
          .describe = describe, .needs = needs, .memory = memory, .process = process, .flush = flush);
