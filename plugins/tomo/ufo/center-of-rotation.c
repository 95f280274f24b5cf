#include <beamflow-plugin.h>

#include <math.h>

static const BfProperty properties[] = {
    BF_DOUBLE("angle-step", G_PI / 180, 9.999999747378752e-06, 180, "Has no effect, as in UFO", .unit = "radians"),
    BF_DOUBLE("center", 0, -DBL_MAX, DBL_MAX, "Has no effect; see the result of this name"),
    {0},
};

static const BfResult results[] = {
    {"center", BF_MERGE_LAST, "The axis of the last sinogram, with the left edge of column 0 at 0"},
    {0},
};

static double mean_square(const float *first, const float *last, gint64 width, gint64 shift)
{
    double sum = 0;

    for (gint64 x = MAX(shift, 0); x < MIN(width, width + shift); x++)
        sum += pow((double)first[x] - last[width - 1 + shift - x], 2);
    return sum / (double)(width - ABS(shift));
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0);
    const float *first = bf_data(in, in->count - 1), *last = first + (in->height - 1) * in->width;
    double least = INFINITY;
    gint64 best = 0;

    /* In the order 0, -1, 1, -2..., so that the widest overlap wins a tie. */
    for (gint64 n = 0; n < 2 * (in->width / 2) - 1; n++) {
        const gint64 shift = n % 2 ? -(n + 1) / 2 : n / 2;
        const double error = mean_square(first, last, in->width, shift);
        best = error < least ? shift : best;
        least = fmin(error, least);
    }
    bf_publish(task, "center", (double)(in->width + best) / 2);
    bf_emit(task, in);
}

BF_FILTER(center_of_rotation, .name = "center-of-rotation",
          .summary = "Estimate the axis from a sinogram's first and last rows; find-axis is more exact",
          .kind = BF_STREAM, .flags = BF_ON_HOST, .properties = properties, .results = results, .process = process);
