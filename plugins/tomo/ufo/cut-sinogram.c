#include <beamflow-plugin.h>

#include <math.h>

static const BfProperty properties[] = {
    BF_FLOAT("center-of-rotation", -1, -1, FLT_MAX, "The axis, from the left edge of column 0; -1 cuts nothing",
             .unit = "pixels"),
    {0},
};

static const char kernel[] = "#include \"beamflow.cl\"\n"
                             "kernel void cut_sinogram(BF_IN(in), BF_OUT(out), int left) {\n"
                             "    BF_EACH_PIXEL(out);\n"
                             "    BF_AT(out, x, y) = BF_AT(in, x + left, y);\n"
                             "}\n";

static void describe(BfTask *task)
{
    BfFormat *out = bf_output(task);
    const double centre = round(bf_float(task, "center-of-rotation")), width = (double)out->width;

    if (centre < 0)
        return;
    if (centre == 0 || centre >= width) {
        bf_fail(task, BF_ERROR_PIPELINE, "center-of-rotation=%g leaves none of the %ld columns",
                bf_float(task, "center-of-rotation"), out->width);
        return;
    }
    *(gint64 *)bf_shared(task) = (gint64)MAX(2 * centre - width, 0);
    out->width = 2 * (gint64)MIN(centre, width - centre);
}

static void process(BfTask *task)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_INT(*(gint64 *)bf_shared(task)));
}

BF_FILTER(cut_sinogram, .name = "cut-sinogram", .summary = "Drop columns on one side, so that the axis is central",
          .kind = BF_FRAME, .properties = properties, .kernel_source = kernel, .shared_size = sizeof(gint64),
          .describe = describe, .needs = bf_same_rows, .process = process);
