/* Works on the host: a flood fill visits each pixel once, but in an order that the data decides. */
#include "common/choices.h"

#include <math.h>

enum { BELOW = -1, ABSOLUTE, ABOVE };

static const BfChoice modes[] = {
    {"below", BELOW, "SPOT_THRESHOLD_BELOW"},
    {"absolute", ABSOLUTE, "SPOT_THRESHOLD_ABSOLUTE"},
    {"above", ABOVE, "SPOT_THRESHOLD_ABOVE"},
    {0},
};

static const BfProperty properties[] = {
    BF_ENUM("spot-threshold-mode", ABSOLUTE, modes, "On which side of spot-threshold a spot begins"),
    BF_FLOAT("spot-threshold", 0, -FLT_MAX, FLT_MAX, "Pixels beyond this begin a spot"),
    BF_FLOAT("grow-threshold", 0, 0, FLT_MAX, "A spot grows across larger steps; 0 takes it from frame 0's noise"),
    ADDRESSING_MODE(ADDRESS_MIRROR),
    {0},
};

/* A pixel is UNDECIDED until a spot grows over it or the border reaches it. What stays so is a hole. */
typedef enum { UNDECIDED, SPOT, OUTSIDE } Mark;

typedef struct {
    const float *image;
    gint64 width, height;
    float step;
    guint8 *marks;
    gint64 *waiting, n_waiting;
} Fill;

/* An index at most one beyond either end, or -1 where the value is zero. */
static gint64 address(gint64 i, gint64 n, gint64 mode)
{
    if (i >= 0 && i < n)
        return i;
    if (mode == ADDRESS_REPEAT)
        return (i + n) % n;
    return mode == ADDRESS_EDGE || mode == ADDRESS_MIRROR ? CLAMP(i, 0, n - 1) : -1;
}

/* The noise, from the response to a kernel that is blind to smooth structure. */
static void estimate(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0);
    const float *image = bf_data(in, 0), taps[] = {1, -2, 1};
    const gint64 width = in->width, height = in->height, mode = bf_int(task, "addressing-mode");
    double total = 0;

    for (gint64 y = 0; y < height; y++)
        for (gint64 x = 0; x < width; x++) {
            double response = 0;
            for (int tap = 0; tap < 9; tap++) {
                const gint64 u = address(x + tap % 3 - 1, width, mode), v = address(y + tap / 3 - 1, height, mode);
                response += u < 0 || v < 0 ? 0 : taps[tap % 3] * taps[tap / 3] * image[v * width + u];
            }
            total += isfinite(response) ? fabs(response) : 0;
        }
    *(float *)bf_shared(task) =
        (float)(4.29 * sqrt(G_PI / 2) * total / (6 * (double)MAX((width - 2) * (height - 2), 1)));
}

static void describe(BfTask *task)
{
    *(float *)bf_shared(task) = (float)bf_float(task, "grow-threshold");
    if (bf_float(task, "grow-threshold") > 0)
        bf_self(task)->estimate = NULL;
}

static gboolean is_on_border(const Fill *fill, gint64 x, gint64 y)
{
    return x == 0 || y == 0 || x == fill->width - 1 || y == fill->height - 1;
}

static void claim(Fill *fill, gint64 pixel, Mark mark)
{
    fill->marks[pixel] = mark;
    fill->waiting[fill->n_waiting++] = pixel;
}

static void spread(Fill *fill, Mark mark)
{
    while (fill->n_waiting > 0) {
        const gint64 from = fill->waiting[--fill->n_waiting], column = from % fill->width, row = from / fill->width;
        for (int side = 0; side < 4; side++) {
            const gint64 x = column + (side == 0) - (side == 1), y = row + (side == 2) - (side == 3);
            const gint64 to = y * fill->width + x;
            if (x > 0 && y > 0 && x < fill->width - 1 && y < fill->height - 1 && fill->marks[to] == UNDECIDED &&
                (mark == OUTSIDE || fabsf(fill->image[to] - fill->image[from]) > fill->step))
                claim(fill, to, mark);
        }
    }
}

static void find_spots(BfTask *task, Fill *fill, float *mask)
{
    const gint64 pixels = fill->width * fill->height, mode = bf_int(task, "spot-threshold-mode");
    const float threshold = (float)bf_float(task, "spot-threshold");

    memset(fill->marks, UNDECIDED, pixels);
    for (gint64 i = 0; i < pixels; i++) {
        const float value = mode == ABSOLUTE ? fabsf(fill->image[i]) : fill->image[i];
        if (mode == BELOW ? value < threshold : value > threshold)
            claim(fill, i, SPOT);
    }
    spread(fill, SPOT);
    for (gint64 y = 0; y < fill->height; y++)
        for (gint64 x = 0; x < fill->width; x++)
            if (is_on_border(fill, x, y) && fill->marks[y * fill->width + x] == UNDECIDED)
                claim(fill, y * fill->width + x, OUTSIDE);
    spread(fill, OUTSIDE);
    for (gint64 i = 0; i < pixels; i++)
        mask[i] = fill->marks[i] == OUTSIDE ? 0 : 1;
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    return (1 + sizeof(gint64)) * bf_output(task)->width * bf_output(task)->height * batch;
}

static void process(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0);
    const gint64 pixels = in->width * in->height;
    guint8 *marks = bf_host_scratch(task, pixels);
    gint64 *waiting = bf_host_scratch(task, sizeof(gint64) * pixels);

    for (gint64 frame = 0; frame < in->count && !bf_failed(task); frame++)
        for (gint64 z = 0; z < in->depth; z++) {
            const float *image = (float *)bf_data(in, frame) + z * pixels;
            Fill fill = {image, in->width, in->height, *(float *)bf_shared(task), marks, waiting, 0};
            find_spots(task, &fill, (float *)bf_data(bf_out(task), frame) + z * pixels);
        }
}

BF_FILTER(find_large_spots, .name = "find-large-spots", .summary = "Make a mask of spots, such as a scintillator's",
          .kind = BF_FRAME, .flags = BF_ON_HOST, .properties = properties, .shared_size = sizeof(float),
          .describe = describe, .memory = memory, .estimate = estimate, .process = process);
