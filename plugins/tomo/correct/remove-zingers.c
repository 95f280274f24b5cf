/* A stream filter, because a large spot is told from the sample by the views before and after it. So each batch waits
 * for the first frame of the next. */
#include <beamflow-plugin.h>

enum { FRAMES, ROWS, NONE }; /* as in the kernel */

static const BfChoice kinds[] = {{"frames", FRAMES, NULL}, {"rows", ROWS, NULL}, {"none", NONE, NULL}, {0}};

static const BfProperty properties[] = {
    BF_FLOAT("threshold", 0.1, 0.001, FLT_MAX, "A zinger is brighter than its surroundings by this share of them"),
    BF_BOOL("attenuation", FALSE, "The samples are negative logarithms of intensities"),
    BF_ENUM("views", NONE, kinds,
            "What the successive views are; large bright spots go if the neighbouring views lack them"),
    {0},
};

static const BfResult results[] = {
    {"replaced", BF_MERGE_SUM, "Samples that were zingers or dead"},
    {0},
};

typedef struct {
    BfFrames *waiting[3]; /* a batch, its dark and its flat */
    BfFrames *before;     /* the frame before it, if there is one */
} State;

static void describe(BfTask *task)
{
    if (bf_inputs(task) != 1 && (bf_inputs(task) != 3 || bf_int(task, "attenuation")))
        bf_fail(task, BF_ERROR_PIPELINE, "it takes frames alone, or intensities with a dark and a flat");
    bf_require_same_size(task);
    if (bf_output(task)->length == bf_input(task, 0)->length)
        bf_output(task)->missing_planes = bf_input(task, 0)->missing_planes;
}

static void needs(BfTask *task, int port, BfRegion *region)
{
    bf_same_rows(task, port, region);
    region->first--;
    region->end += region->end < BF_ALL;
}

/* What waits is no larger than a batch of the output, but for its margins. */
static gsize memory(BfTask *task, const BfRegion *region, gint64 batch)
{
    const BfFormat *format = bf_output(task);
    const gint64 rows = MIN(region->row_end - region->row + 2 * bf_self(task)->margin, format->height);
    gint64 frames = batch + 2;

    for (int port = 0; port < bf_inputs(task); port++)
        frames += bf_input(task, port)->length == 1 ? 1 : batch;
    return sizeof(float) * format->width * rows * format->depth * frames;
}

/* Frame `index` of the waiting batch, or else `other` if that is fit to stand beside it; else NULL. */
static BfFrames *neighbour(BfTask *task, BfFrames *batch, gint64 index, BfFrames *other)
{
    if (index >= 0 && index < batch->count)
        return bf_slice(task, batch, index, 1);
    return other && other->depth == batch->depth ? other : NULL;
}

static void emit_waiting(BfTask *task, BfFrames *next)
{
    const State *state = bf_state(task);
    BfFrames *batch = state->waiting[0], *in[3];
    const gint64 start = MAX(bf_wanted(task)->first - batch->first, 0);
    const gint64 count = MIN(bf_wanted(task)->end - batch->first, batch->count) - start;

    if (count <= 0)
        return;
    BfFrames *before = neighbour(task, batch, start - 1, state->before),
             *after = neighbour(task, batch, start + count, next);
    BfFrames *out = bf_regroup(task, bf_new_frames(task, count), 0, count, batch->depth);
    for (int port = 0; port < 3; port++)
        in[port] = bf_slice(task, state->waiting[port < bf_inputs(task) ? port : 0], start, count);
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(out), BF_AS_FRAMES(in[0]), BF_AS_FRAMES(in[1]),
              BF_AS_FRAMES(in[2]), BF_AS_INT(bf_inputs(task) == 3), BF_AS_FRAMES(before ? before : batch),
              BF_AS_INT(before != NULL), BF_AS_FRAMES(after ? after : batch), BF_AS_INT(after != NULL),
              BF_AS_INT(CLAMP(bf_output(task)->length, 0, G_MAXINT)), BF_AS_FRAMES(out),
              BF_AS_BUFFER(bf_counter(task, "replaced")), BF_AS_PROPERTIES);
    for (gint64 i = 0; i < count; i++)
        for (int port = bf_inputs(task) - 1; port >= 0; port--)
            bf_add_metadata(out, i, bf_metadata(in[port], i));
    bf_emit(task, out);
}

static void process(BfTask *task)
{
    State *state = bf_state(task);

    if (state->waiting[0]) {
        BfFrames *last = bf_slice(task, state->waiting[0], state->waiting[0]->count - 1, 1);
        emit_waiting(task, bf_slice(task, bf_in(task, 0), 0, 1));
        bf_release(task, state->before);
        /* A copy, so that the rest of its batch can go. */
        state->before = bf_hold(task, bf_new_like(task, last));
        bf_copy(task, state->before, 0, last);
    }
    for (int port = 0; port < bf_inputs(task); port++) {
        bf_release(task, state->waiting[port]);
        state->waiting[port] = bf_hold(task, bf_in(task, port));
    }
}

static void flush(BfTask *task)
{
    if (((const State *)bf_state(task))->waiting[0])
        emit_waiting(task, NULL);
}

BF_FILTER(remove_zingers, .name = "remove-zingers",
          .summary = "Replace bright or dead spots in raw frames, judged with a dark (input 1) and a flat (2) if given",
          .kind = BF_STREAM, .flags = BF_INPUTS_VARY, .properties = properties, .results = results,
          .kernel_file = "tomo/remove-zingers.cl", .state_size = sizeof(State), .describe = describe, .needs = needs,
          .margin = 3, .memory = memory, .process = process, .flush = flush);
