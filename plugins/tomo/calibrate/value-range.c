#include <beamflow-plugin.h>

#include <math.h>

static const BfProperty properties[] = {
    BF_DOUBLE("outliers", 0, 0, 0.5, "Share of each frame's values to leave out, at either end"),
    {0},
};

static const BfResult results[] = {
    {"low", BF_MERGE_MIN, "The least value, but for outliers"},
    {"high", BF_MERGE_MAX, "The greatest value, but for outliers"},
    {0},
};

/* Two heaps keep the greatest finite values so far, of the frame and of its negative, each with its least on top. */
typedef struct {
    float *highs, *negated_lows;
    gint64 size;
} Extremes;

static void keep(float *heap, gint64 size, float value)
{
    gint64 at = 0;

    if (!(value > heap[0] && value < INFINITY))
        return;
    for (gint64 child = 1; child < size; at = child, child = 2 * at + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] >= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

/* Few blocks have a value to keep, and a loop without branches tells which. */
static void take_piece(BfTask *task G_GNUC_UNUSED, const void *piece, gsize bytes, void *data)
{
    enum { BLOCK = 256 };
    const Extremes *extremes = data;
    const float *values = piece;
    const gint64 count = (gint64)(bytes / sizeof(float));

    for (gint64 first = 0; first < count; first += BLOCK) {
        const gint64 end = MIN(first + BLOCK, count);
        const float low = -extremes->negated_lows[0], high = extremes->highs[0];
        int outside = 0;

        for (gint64 i = first; i < end; i++)
            outside |= (values[i] < low) | (values[i] > high);
        for (gint64 i = first; outside && i < end; i++) {
            keep(extremes->highs, extremes->size, values[i]);
            keep(extremes->negated_lows, extremes->size, -values[i]);
        }
    }
}

static gint64 heap_size(BfTask *task, gint64 samples)
{
    return (gint64)(bf_float(task, "outliers") * (double)samples) + 1;
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const BfFormat *in = bf_input(task, 0);
    return 2 * sizeof(float) * heap_size(task, in->width * in->height * in->depth);
}

static void process(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0);
    const gint64 size = heap_size(task, in->width * in->rows * in->depth);
    float *heaps = bf_host_scratch(task, 2 * sizeof(float) * size);

    for (gint64 i = 0; heaps && i < in->count; i++) {
        Extremes extremes = {heaps, heaps + size, size};

        for (gint64 k = 0; k < 2 * size; k++)
            heaps[k] = -INFINITY;
        bf_for_pieces(task, i, take_piece, &extremes);
        if (isfinite(extremes.highs[0])) {
            bf_publish(task, "low", -extremes.negated_lows[0]);
            bf_publish(task, "high", extremes.highs[0]);
        }
    }
}

BF_FILTER(value_range, .name = "value-range", .summary = "Publish the range of the frames' finite values",
          .kind = BF_SINK, .flags = BF_IN_PIECES, .properties = properties, .results = results, .memory = memory,
          .process = process);
