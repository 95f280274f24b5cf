#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_BOOL("fix-nan-and-inf", FALSE, "Replace results that are not finite with 0"),
    BF_BOOL("absorption-correct", FALSE, "Take the negative logarithm"),
    BF_BOOL("sinogram-input", FALSE, "Row 0 of dark and flat serves all rows"),
    BF_FLOAT("dark-scale", 1, -FLT_MAX, FLT_MAX, "Factor on the dark"),
    BF_FLOAT("flat-scale", 1, -FLT_MAX, FLT_MAX, "Factor on the flat"),
    {0},
};

#define CORRECTION                                                                                                     \
    "const float dark = v1 * p.dark_scale, beam = v2 * p.flat_scale - dark;\n"                                         \
    "const float result = p.absorption_correct ? log(beam / (v - dark)) : (v - dark) / beam;\n"                        \
    "return p.fix_nan_and_inf && !isfinite(result) ? 0.0f : result;\n"

static const char sinogram_kernel[] =
    "#include \"beamflow.cl\"\n"
    "float corrected(float v, float v1, float v2, BfProperties p) {\n" CORRECTION "}\n"
    "kernel void correct(BF_IN(in), BF_IN(darks), BF_IN(flats), BF_OUT(out), BfProperties p) {\n"
    "    BF_EACH_PIXEL(out);\n"
    "    BF_AT(out, x, y) = corrected(BF_AT(in, x, y), BF_FRAME(darks)[x], BF_FRAME(flats)[x], p);\n"
    "}\n";

static void sinogram_needs(BfTask *task G_GNUC_UNUSED, int port, BfRegion *region)
{
    if (port > 0) {
        region->row = 0;
        region->row_end = 1;
    }
}

/* One reference serves all projections, and so does one for each. Any other number pairs off with the first of them. */
static void check_references(BfTask *task)
{
    const gint64 projections = bf_input(task, 0)->length;

    for (int port = 2; port > 0; port--) {
        const gint64 count = bf_input(task, port)->length;
        if (count > 1 && projections != BF_UNKNOWN && count != projections)
            bf_warn_as(task, "references-not-averaged",
                       "it gets %ld %s for %ld projections, and uses each once and then repeats the last; put "
                       "`average` before its input %d",
                       count, port == 2 ? "flats" : "darks", projections, port);
    }
}

static void describe(BfTask *task)
{
    BfFilter *self = bf_self(task);

    if (!bf_int(task, "sinogram-input")) {
        check_references(task);
        return;
    }
    if (bf_input(task, 1)->width != bf_output(task)->width || bf_input(task, 2)->width != bf_output(task)->width)
        bf_require_same_size(task);
    self->kind = BF_FRAME;
    self->kernel_source = sinogram_kernel;
    self->needs = sinogram_needs;
}

BF_FILTER(flat_field_correct, .name = "flat-field-correct",
          .summary = "Correct projections (input 0) with a dark (1) and a flat (2)", .kind = BF_PIXEL, .inputs = 3,
          .properties = properties, .describe = describe, .body = CORRECTION);
