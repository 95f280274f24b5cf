#include <beamflow-plugin.h>

#include <math.h>
#include <stdlib.h>

static const BfProperty properties[] = {
    BF_UINT("x", 0, 0, G_MAXINT, "First column of a region that the sample never enters"),
    BF_UINT("width", 0, 0, G_MAXINT, "Its columns; with 0, one level from frame 0 serves all rows and frames"),
    {0},
};

static const BfResult results[] = {
    {"level", BF_MERGE_MAX, "The intensity that was taken for air, if there is no region"},
    {0},
};

enum { BLOCKS = 32, MOST_SAMPLES = 4096 };
/* Data that is no brighter than this is transmission already. */
static const float HIGHEST_TRANSMISSION = 1.5F;

static void describe(BfTask *task)
{
    const gint64 end = bf_int(task, "x") + bf_int(task, "width");

    if (end > bf_output(task)->width)
        bf_fail(task, BF_ERROR_PIPELINE, "the air region ends at column %ld, but there are %ld", end,
                bf_output(task)->width);
    if (bf_int(task, "width") > 0)
        bf_self(task)->estimate = NULL;
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float median_of_columns(const BfFrames *frame, gint64 first, gint64 width)
{
    const float *image = bf_data(frame, 0);
    const gint64 pixels = width * frame->height, taken = MIN(pixels, MOST_SAMPLES);
    float samples[MOST_SAMPLES];
    gsize count = 0;

    for (gint64 i = 0; i < taken; i++) {
        const gint64 pixel = i * pixels / taken;
        samples[count] = image[pixel % frame->height * frame->width + first + pixel / frame->height];
        count += isfinite(samples[count]) != 0;
    }
    qsort(samples, count, sizeof(float), ascending);
    return count ? samples[count / 2] : 0;
}

/* Air is the brightest block of columns. Medians keep noise and zingers out of it. */
static void estimate(BfTask *task)
{
    const BfFrames *frame = bf_on_host(task, bf_in(task, 0));
    const gint64 width = MIN(MAX(frame->width / BLOCKS, 3), frame->width);
    float level = 0;

    for (gint64 x = 0; x < frame->width && !bf_failed(task); x += width)
        level = fmaxf(level, median_of_columns(frame, MIN(x, frame->width - width), width));
    *(float *)bf_shared(task) = level > HIGHEST_TRANSMISSION ? level : 1;
    bf_publish(task, "level", *(float *)bf_shared(task));
}

static gsize memory(BfTask *task, const BfRegion *region, gint64 batch)
{
    return sizeof(float) * (region->row_end - region->row) * bf_output(task)->depth * batch;
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *levels = bf_scratch(task, sizeof(float) * in->rows * in->depth * in->count);

    BF_LAUNCH(task, bf_kernel(task, NULL, "measure_air"), bf_grid(in->rows, 1, in->count * in->depth), BF_AS_FRAMES(in),
              BF_AS_BUFFER(levels), BF_AS_FLOAT(*(float *)bf_shared(task)), BF_AS_PROPERTIES);
    BF_LAUNCH(task, bf_kernel(task, NULL, "divide_by_air"), bf_grid_of(in), BF_AS_FRAMES(in), BF_AS_BUFFER(levels),
              BF_AS_FRAMES(bf_out(task)));
}

BF_FILTER(normalize_air, .name = "normalize-air", .summary = "Divide each row of intensities by the intensity in air",
          .kind = BF_FRAME, .properties = properties, .results = results, .kernel_file = "tomo/normalize-air.cl",
          .shared_size = sizeof(float), .describe = describe, .needs = bf_same_rows, .memory = memory,
          .estimate = estimate, .process = process);
