#include "common/spectra.h"

static const BfProperty properties[] = {
    BF_UINT("oversampling", 1, 1, G_MAXUINT, "Factor on the next power of two"),
    BF_FLOAT("center-of-rotation", -1, -1, FLT_MAX, "The axis, which moves to index 0; -1 is the middle",
             .unit = "pixels"),
    {0},
};

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 length = bf_int(task, "oversampling") * power_of_two(in->width), longest = 1 << 24;

    if (in->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real sinograms");
    if (length > longest)
        bf_fail(task, BF_ERROR_PIPELINE, "its rows would have %ld values, and the limit is %ld", length, longest);
    if (bf_float(task, "center-of-rotation") > (double)in->width)
        bf_fail(task, BF_ERROR_PIPELINE, "center-of-rotation=%g lies outside the sinogram's %ld columns",
                bf_float(task, "center-of-rotation"), in->width);
    bf_output(task)->width = 2 * MIN(length, longest);
    bf_output(task)->is_complex = TRUE;
}

static void process(BfTask *task)
{
    const gint64 width = bf_input(task, 0)->width;
    const double center = bf_float(task, "center-of-rotation");
    const gint64 shift = width / 2 + (center == -1 ? 0 : (gint64)(center - (double)width / 2));

    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_INT(shift));
}

BF_FILTER(zeropad, .name = "zeropad", .summary = "Pad a sinogram's rows and put the axis first, for dfi-sinc",
          .kind = BF_FRAME, .properties = properties, .kernel_file = "tomo/zeropad.cl", .describe = describe,
          .needs = bf_same_rows, .process = process);
