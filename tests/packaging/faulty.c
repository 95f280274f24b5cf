/* A filter that makes one of the mistakes that `beamflow check-filter` must find. */
#include <beamflow-plugin.h>

enum { NONE, MARGIN, ROWS, BATCH, MEMORY, CHANCE };

static const BfChoice faults[] = {
    {"none", NONE, NULL},
    {"margin", MARGIN, NULL},
    {"rows", ROWS, NULL},
    {"batch", BATCH, NULL},
    {"memory", MEMORY, NULL},
    {"chance", CHANCE, NULL},
    {0},
};

static const BfProperty properties[] = {BF_ENUM("fault", NONE, faults, "The mistake"), {0}};

static void describe(BfTask *task)
{
    bf_self(task)->margin = bf_int(task, "fault") == MARGIN ? 1 : 3;
}

static void process(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0), *out = bf_out(task);
    gint64 *seen = bf_state(task);

    for (gint64 frame = 0; frame < out->count; frame++, ++*seen) {
        const float *from = bf_data(in, frame);
        float *to = bf_data(out, frame);
        const gint64 extra[] = {[ROWS] = out->row, [BATCH] = frame, [MEMORY] = *seen, [CHANCE] = g_random_int()};

        for (gint64 y = out->row; y < out->row + out->rows; y++) {
            const gint64 below = MIN(y + 3, in->row + in->rows - 1) - in->row;
            for (gint64 x = 0; x < out->width; x++)
                *to++ = from[below * in->width + x] + (float)extra[bf_int(task, "fault")];
        }
    }
}

BF_FILTER(faulty, .name = "faulty", .summary = "Move rows up", .kind = BF_FRAME, .flags = BF_ON_HOST,
          .properties = properties, .state_size = sizeof(gint64), .describe = describe, .needs = bf_same_rows,
          .process = process);
