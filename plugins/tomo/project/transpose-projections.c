#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_UINT("number", 1, 1, G_MAXUINT, "Number of projections; if unset, the length of the stream"),
    {0},
};

typedef struct {
    BfFrames *sinograms;
    gint64 received, emitted;
    gboolean complete;
} Transposition;

static void refuse_count(BfTask *task, BfError code, const char *comparison, gint64 count)
{
    bf_fail(task, code, "number=%ld, but the stream has %s%ld projections", bf_int(task, "number"), comparison, count);
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    BfFormat *out = bf_output(task);

    if (in->depth > 1)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes 2-D projections, not volumes; put slice before it");
    if (in->length == BF_UNKNOWN && !bf_is_set(task, "number"))
        bf_fail(task, BF_ERROR_PIPELINE, "set number, because the length of a live stream is not known");
    if (in->length > 0 && bf_is_set(task, "number") && in->length != bf_int(task, "number"))
        refuse_count(task, BF_ERROR_PIPELINE, "", in->length);
    out->height = in->length > 0 ? in->length : bf_int(task, "number");
    out->length = in->length == 0 ? 0 : in->height;
    out->dimensions = 2;
}

/* This is where a range of slices becomes a range of detector rows. */
static void needs(BfTask *task G_GNUC_UNUSED, int port G_GNUC_UNUSED, BfRegion *region)
{
    *region = (BfRegion){0, BF_ALL, region->first, region->end};
}

static gsize memory(BfTask *task, const BfRegion *region, gint64 batch G_GNUC_UNUSED)
{
    return sizeof(float) * bf_output(task)->width * bf_output(task)->height * (region->end - region->first);
}

static void process(BfTask *task)
{
    Transposition *state = bf_state(task);
    const BfFormat *out = bf_output(task);
    BfFrames *in = bf_in(task, 0);

    if (!state->sinograms) {
        state->sinograms = bf_hold(task, bf_new_shaped(task, in->rows, out->width, out->height, 1));
        if (in->row == 0)
            bf_add_metadata(state->sinograms, 0, bf_metadata(in, 0));
    }
    state->received += in->count;
    if (state->received > out->height)
        refuse_count(task, BF_ERROR_INPUT, "more than ", out->height);
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(in), BF_AS_FRAMES(in), BF_AS_FRAMES(state->sinograms));
}

static void flush(BfTask *task)
{
    Transposition *state = bf_state(task);
    state->complete = state->received == bf_output(task)->height;
    if (!state->complete)
        refuse_count(task, BF_ERROR_INPUT, "", state->received);
}

static void emit(BfTask *task)
{
    Transposition *state = bf_state(task);
    const gint64 count = state->complete ? MIN(bf_batch(task), state->sinograms->count - state->emitted) : 0;

    if (count > 0)
        bf_emit(task, bf_slice(task, state->sinograms, state->emitted, count));
    state->emitted += count;
}

BF_FILTER(transpose_projections, .name = "transpose-projections", .summary = "Turn projections into sinograms",
          .kind = BF_STREAM, .properties = properties, .kernel_file = "tomo/transpose-projections.cl",
          .state_size = sizeof(Transposition), .describe = describe, .needs = needs, .memory = memory,
          .process = process, .flush = flush, .emit = emit);
