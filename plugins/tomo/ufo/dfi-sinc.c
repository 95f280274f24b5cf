#include <beamflow-plugin.h>

#include <math.h>

static const BfProperty properties[] = {
    BF_UINT("kernel-size", 7, 1, 25, "Width of the windowed sinc", .unit = "bins"),
    BF_UINT("number-presampled-values", 2047, 1, 16383, "Entries in the table of the sinc; odd"),
    BF_INT("roi-size", 0, -1, G_MAXINT, "Diameter of the frequencies that are kept; 0 and -1 keep all", .unit = "bins"),
    BF_DOUBLE("angle-step", -1, -12.566370964050293, 12.566370964050293,
              "Step between views; unless positive, pi / views", .unit = "radians"),
    {0},
};

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    BfFormat *out = bf_output(task);

    if (in->width % 2)
        bf_fail(task, BF_ERROR_PIPELINE, "its input must be complex, as zeropad ! fft makes it");
    else if (!in->is_complex)
        bf_warn(task, "its input is not flagged complex, and is taken for (re, im) pairs; is an fft missing?");
    if (bf_int(task, "number-presampled-values") % 2 == 0)
        bf_fail(task, BF_ERROR_PIPELINE, "number-presampled-values must be odd");
    out->height = MAX(in->width / 2, 1);
    out->dimensions = MAX(in->dimensions, 2);
    out->is_complex = TRUE;
}

static void start(BfTask *task)
{
    const gint64 entries = bf_int(task, "number-presampled-values"), middle = entries / 2;
    g_autofree float *table = g_new(float, entries);

    for (gint64 i = 0; i < entries; i++) {
        const double x = i == middle ? 0 : G_PI * G_PI * (double)(i - middle) / (double)middle;
        table[i] = (float)((x == 0 ? 1 : sin(x) / x) * (0.54 - 0.46 * cos(2 * G_PI * (double)i / (double)entries)));
    }
    *(BfFrames **)bf_state(task) = bf_hold(task, bf_table(task, table, sizeof(float) * entries));
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *out = bf_out(task);
    const gint64 size = out->height, roi = bf_int(task, "roi-size");
    const double step = bf_float(task, "angle-step") > 0 ? bf_float(task, "angle-step") : G_PI / (double)in->height;

    bf_clear(task, out);
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid(size, size / 2 + 1, out->count * out->depth), BF_AS_FRAMES(in),
              BF_AS_FRAMES(out), BF_AS_BUFFER(*(BfFrames **)bf_state(task)),
              BF_AS_INT(bf_int(task, "number-presampled-values")), BF_AS_INT(bf_int(task, "kernel-size")),
              BF_AS_INT(roi >= 1 && roi <= size ? (roi + 15) / 16 * 16 : size), BF_AS_FLOAT(1 / step));
}

BF_FILTER(dfi_sinc, .name = "dfi-sinc", .summary = "Regrid the spectra of a sinogram's rows to a slice's, with a sinc",
          .kind = BF_FRAME, .properties = properties, .kernel_file = "tomo/dfi-sinc.cl",
          .state_size = sizeof(BfFrames *), .describe = describe, .start = start, .process = process);
