/* Prepares a full turn about an axis near the detector's edge for filtered-backproject. Rays that are
 * measured twice fade from one view into the opposite one, so nothing is resampled or joined. */
#include "weights.h"
#include "turn.h"

#include <math.h>

static const BfProperty properties[] = {
    BF_DOUBLE("axis", 0, -1e9, 1e9, "Column of the axis; left of the middle, it moves right by the added columns"),
    ANGLE_PROPERTIES(180),
    {0},
};

static const char source[] =
    "#include \"beamflow.cl\"\n"
    "kernel void fade(BF_IN(in), BF_OUT(out), global const float *factors, int added, float axis, float reach) {\n"
    "    BF_EACH_PIXEL(out);\n"
    "    const int column = x - added;\n"
    "    const float weight = factors[y] * (1 + sinpi(clamp((column - axis) / reach, -1.0f, 1.0f) / 2));\n"
    "    BF_AT(out, x, y) = column >= 0 && column < in_view.width ? weight * BF_AT(in, column, y) : 0;\n"
    "}\n";

typedef struct {
    float *factors;
} Setup;

static void describe(BfTask *task)
{
    const gint64 width = bf_input(task, 0)->width, views = bf_input(task, 0)->height;
    const double axis = bf_float(task, "axis");
    g_autofree double *angles = turn_angles(task, bf_input(task, 0)->height);

    require_sinograms(task);
    if (!(axis > 0 && axis < (double)width - 1))
        bf_fail(task, BF_ERROR_PIPELINE, "axis=%g must lie between the detector's columns 0 and %ld", axis, width - 1);
    if (bf_failed(task))
        return;
    bf_output(task)->width = lround(2 * MAX(axis + 0.5, (double)width - 0.5 - axis));

    /* filtered-backproject gives a view its share of a half turn; here it needs its share of the full one. */
    g_autofree double *of_half = view_weights(angles, views);
    for (gint64 i = 0; i < views; i++)
        angles[i] /= 2;
    g_autofree double *of_full = view_weights(angles, views);
    float *factors = ((Setup *)bf_shared(task))->factors = bf_keep(task, g_new(float, views), g_free);
    for (gint64 i = 0; i < views; i++)
        factors[i] = (float)(of_full[i] / of_half[i]);
}

static void start(BfTask *task)
{
    *(BfFrames **)bf_state(task) =
        bf_hold(task, bf_table(task, ((Setup *)bf_shared(task))->factors, sizeof(float) * bf_output(task)->height));
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *out = bf_out(task);
    const double axis = bf_float(task, "axis"), right = (double)in->width - 1 - axis;

    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(out), BF_AS_FRAMES(in), BF_AS_FRAMES(out),
              BF_AS_BUFFER(*(BfFrames **)bf_state(task)), BF_AS_INT(axis < right ? out->width - in->width : 0),
              BF_AS_FLOAT(axis), BF_AS_FLOAT(axis < right ? axis : -right));
}

BF_FILTER(half_acquisition, .name = "half-acquisition",
          .summary = "Blend and widen full-turn sinograms whose axis lies near an edge", .kind = BF_FRAME,
          .properties = properties, .kernel_source = source, .needs = bf_same_rows, .shared_size = sizeof(Setup),
          .state_size = sizeof(BfFrames *), .describe = describe, .start = start, .process = process);
