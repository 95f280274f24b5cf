#include "common/optics.h"
#include "pairs.h"

#include <math.h>

enum { TIE, CTF, MULTIDISTANCE, QP, QP2, ICT };

static const BfChoice methods[] = {
    {"tie", TIE, "METHOD_TIE"},
    {"ctf", CTF, "METHOD_CTF"},
    {"ctf_multidistance", MULTIDISTANCE, "METHOD_CTF_MULTI"},
    {"qp", QP, "METHOD_QP"},
    {"qp2", QP2, "METHOD_QP2"},
    {"ict", ICT, NULL},
    {0},
};

static const BfProperty properties[] = {
    BF_ENUM("method", TIE, methods,
            "Transport of intensity, contrast transfer function or quasi-particle; ict is refused"),
    BF_FLOAT("energy", 20, 0, FLT_MAX, "Photon energy", .unit = "keV"),
    BF_LIST("distance", BF_TYPE_DOUBLES, NULL, "From sample to detector; one for each plane with ctf_multidistance",
            .unit = "metres"),
    BF_FLOAT("distance-x", 0, 0, FLT_MAX, "Distance along x; counts if distance-y is set too", .unit = "metres"),
    BF_FLOAT("distance-y", 0, 0, FLT_MAX, "Distance along y; counts if distance-x is set too", .unit = "metres"),
    BF_FLOAT("pixel-size", 0.75e-6, 0, FLT_MAX, "Size of a pixel", .unit = "metres"),
    BF_FLOAT("regularization-rate", 2.5, 0, FLT_MAX, "The decimal logarithm of delta/beta"),
    BF_FLOAT("thresholding-rate", 0.1, 0, FLT_MAX, "qp and qp2 drop frequencies with less contrast"),
    BF_FLOAT("frequency-cutoff", FLT_MAX, 0, FLT_MAX, "Drop frequencies from this Fresnel phase on", .unit = "radians"),
    BF_BOOL("output-filter", FALSE, "Emit the real filter in place of the filtered spectrum"),
    BF_FLOAT("ict-alpha", 0.1, 0, FLT_MAX, "Unused; belongs to ict"),
    BF_FLOAT("ict-alpha-threshold", 0, 0, FLT_MAX, "Unused; belongs to ict"),
    {0},
};

static gboolean has_own_axes(BfTask *task)
{
    return bf_int(task, "method") != MULTIDISTANCE && bf_float(task, "distance-x") != 0 &&
           bf_float(task, "distance-y") != 0;
}

static void describe(BfTask *task)
{
    BfFormat *out = bf_output(task);
    gsize distances;

    expect_pairs(task);
    bf_list(task, "distance", &distances);
    if (bf_int(task, "method") == ICT)
        bf_fail(task, BF_ERROR_PIPELINE, "method=ict is not provided; use tie, ctf or qp, or the filter paganin");
    if (bf_float(task, "energy") == 0 || bf_float(task, "pixel-size") == 0)
        bf_fail(task, BF_ERROR_PIPELINE, "energy and pixel-size must be above 0");
    if (distances == 0 && !has_own_axes(task))
        bf_fail(task, BF_ERROR_PIPELINE, "set distance%s",
                bf_int(task, "method") == MULTIDISTANCE ? "" : ", or both distance-x and distance-y");
    if (bf_int(task, "method") == MULTIDISTANCE) {
        if ((gint64)distances != out->depth || out->missing_planes > 0)
            bf_fail(task, BF_ERROR_PIPELINE, "distance has %zu values, but a frame has %ld planes", distances,
                    out->depth - ((gint64)distances == out->depth ? out->missing_planes : 0));
        out->depth = 1;
        out->missing_planes = 0;
        out->dimensions = 2;
    } else if (distances > 1) {
        bf_fail(task, BF_ERROR_PIPELINE, "several distances need method=ctf_multidistance");
    }
    out->is_complex = !bf_int(task, "output-filter");
    out->width /= out->is_complex ? 1 : 2;
}

/* For each distance, the Fresnel phase at one cycle per pixel along x and along y. */
static void start(BfTask *task)
{
    const double factor = G_PI * wavelength_of(bf_float(task, "energy")) / pow(bf_float(task, "pixel-size"), 2);
    gsize count;
    const double *distances = bf_list(task, "distance", &count);
    const gsize length = 2 * MAX(count, 1);
    g_autofree float *phases = g_new(float, length);

    for (gsize i = 0; i < length; i++)
        phases[i] =
            (float)(factor * (has_own_axes(task) ? bf_float(task, i ? "distance-y" : "distance-x") : distances[i / 2]));
    *(BfFrames **)bf_state(task) = bf_hold(task, bf_table(task, phases, sizeof(float) * length));
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *out = bf_out(task);

    if (bf_int(task, "method") == MULTIDISTANCE && in->depth != bf_input(task, 0)->depth)
        bf_fail(task, BF_ERROR_INPUT, "distance has %ld values, but a frame has %ld planes", bf_input(task, 0)->depth,
                in->depth);
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid(in->width / 2, out->rows, out->count * out->depth),
              BF_AS_FRAMES(in), BF_AS_FRAMES(out), BF_AS_BUFFER(*(BfFrames **)bf_state(task)),
              BF_AS_FLOAT(pow(10, -bf_float(task, "regularization-rate"))), BF_AS_PROPERTIES);
}

BF_FILTER(retrieve_phase, .name = "retrieve-phase", .summary = "Multiply a 2-D spectrum by a phase retrieval filter",
          .kind = BF_FRAME, .properties = properties, .kernel_file = "fourier/retrieve-phase.cl",
          .state_size = sizeof(BfFrames *), .describe = describe, .needs = bf_same_rows, .start = start,
          .process = process);
