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

/* The greatest finite `sign * value` but `skipped`. A heap keeps the greatest so far, with their least on top. */
static double extreme(const float *values, gint64 count, float *heap, gint64 skipped, float sign)
{
    for (gint64 i = 0; i <= skipped; i++)
        heap[i] = -INFINITY;
    for (gint64 i = 0; i < count; i++) {
        const float value = sign * values[i];
        gint64 at = 0;
        if (!(value > heap[0] && value < INFINITY))
            continue;
        for (gint64 child = 1; child <= skipped; at = child, child = 2 * at + 1) {
            child += child < skipped && heap[child + 1] < heap[child];
            if (heap[child] >= value)
                break;
            heap[at] = heap[child];
        }
        heap[at] = value;
    }
    return sign * heap[0];
}

static void process(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0);
    const gint64 count = in->width * in->rows * in->depth,
                 skipped = (gint64)(bf_float(task, "outliers") * (double)count);
    float *heap = bf_host_scratch(task, sizeof(float) * (skipped + 1));

    for (gint64 i = 0; heap && i < in->count; i++) {
        const double low = extreme(bf_data(in, i), count, heap, skipped, -1);
        if (isfinite(low)) {
            bf_publish(task, "low", low);
            bf_publish(task, "high", extreme(bf_data(in, i), count, heap, skipped, 1));
        }
    }
}

BF_FILTER(value_range, .name = "value-range", .summary = "Publish the range of the frames' finite values",
          .kind = BF_SINK, .properties = properties, .results = results, .process = process);
