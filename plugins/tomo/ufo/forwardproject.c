#include <beamflow-plugin.h>

#include <math.h>

static const BfProperty properties[] = {
    BF_FLOAT("axis-pos", -FLT_MAX, -FLT_MAX, FLT_MAX, "Axis, with the centre of pixel 0 at 0.5; if unset, the middle",
             .unit = "pixels"),
    BF_FLOAT("angle-step", 0, -12.566371, 12.566371, "Step between views; 0 means pi / number", .unit = "radians"),
    BF_UINT("number", 256, 1, 32768, "Views"),
    {0},
};

static double axis_of(BfTask *task)
{
    /* A file may hold the default with fewer digits. */
    return bf_float(task, "axis-pos") > -FLT_MAX / 2 ? bf_float(task, "axis-pos")
                                                     : (double)bf_input(task, 0)->width / 2;
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);

    if (axis_of(task) <= 0 || axis_of(task) >= (double)in->width)
        bf_fail(task, BF_ERROR_PIPELINE, "axis-pos=%g lies outside the slice's %ld columns", axis_of(task), in->width);
    if (in->width != in->height)
        bf_warn(task, "its slices of %ld x %ld are not square; they are cut or filled with zeros at the bottom",
                in->width, in->height);
    bf_output(task)->height = bf_int(task, "number");
    bf_output(task)->dimensions = MAX(in->dimensions, 2);
}

static void start(BfTask *task)
{
    const gint64 views = bf_int(task, "number");
    const double step = bf_float(task, "angle-step") != 0 ? bf_float(task, "angle-step") : G_PI / (double)views;
    g_autofree float *directions = g_new(float, 2 * views);

    for (gint64 p = 0; p < views; p++) {
        directions[2 * p] = (float)cos((double)p * step);
        directions[2 * p + 1] = (float)sin((double)p * step);
    }
    *(BfFrames **)bf_state(task) = bf_hold(task, bf_table(task, directions, 2 * sizeof(float) * views));
}

static void process(BfTask *task)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_BUFFER(*(BfFrames **)bf_state(task)), BF_AS_FLOAT(axis_of(task)));
}

BF_FILTER(forwardproject, .name = "forwardproject", .summary = "Make the sinogram of each slice", .kind = BF_FRAME,
          .properties = properties, .kernel_file = "tomo/forwardproject.cl", .state_size = sizeof(BfFrames *),
          .describe = describe, .start = start, .process = process);
