/* Frames 2k and 2k + 1 travel as one complex array, which a real and even filter keeps apart. */
#include "common/optics.h"
#include "common/spectra.h"

#include <math.h>

static const BfProperty properties[] = {
    BF_DOUBLE("delta-beta", 0, 0, 1e9, "The sample's ratio of phase shift to absorption; required"),
    BF_DOUBLE("energy", 0, 0, 1e6, "Photon energy; required", .unit = "keV"),
    BF_DOUBLE("distance", 0, 0, 1e6, "From the sample to the detector; required", .unit = "metres"),
    BF_DOUBLE("pixel-size", 0, 0, 1e6, "Size of a pixel; required", .unit = "metres"),
    {0},
};

typedef struct {
    double strength;      /* the gain at f cycles per pixel is 1 / (1 + strength f^2) */
    gint64 width, height; /* padded */
} Paganin;

/* The filter's response fades by e within sqrt(strength) / 2 pi pixels. The padding holds eight of
 * those on each side, so that opposite edges do not meet. */
static gint64 padded(gint64 length, double strength)
{
    const double margin = ceil(8 * sqrt(strength) / (2 * G_PI)) + 4;
    return length == 1 ? 1 : fast_length(length + 2 * (gint64)MIN(margin, (double)length));
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);

    for (const BfProperty *property = properties; property->name; property++)
        if (bf_float(task, property->name) == 0)
            bf_fail(task, BF_ERROR_PIPELINE, "set %s to more than 0", property->name);
    if (in->depth > 1 || in->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real 2-D projections");
    if (bf_failed(task))
        return;

    const double strength = G_PI * wavelength_of(bf_float(task, "energy")) * bf_float(task, "distance") *
                            bf_float(task, "delta-beta") / pow(bf_float(task, "pixel-size"), 2);
    *(Paganin *)bf_shared(task) =
        (Paganin){MIN(strength, FLT_MAX), padded(in->width, strength), padded(in->height, strength)};
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    const Paganin *paganin = bf_shared(task);
    return 2 * sizeof(float) * paganin->width * paganin->height * ((batch + 1) / 2);
}

static void process(BfTask *task)
{
    const Paganin *paganin = bf_shared(task);
    BfFrames *in = bf_in(task, 0);
    const gint64 count = (in->count + 1) / 2;
    BfFrames *pairs = bf_new_shaped(task, count, 2 * paganin->width, paganin->height, 1);
    const BfGrid grid = bf_grid(paganin->width, paganin->height, count);

    BF_LAUNCH(task, bf_kernel(task, NULL, "pad_pairs"), grid, BF_AS_FRAMES(in), BF_AS_FRAMES(pairs));
    bf_fft(task, pairs, BF_FORWARD, paganin->width, paganin->height, 1, count);
    BF_LAUNCH(task, bf_kernel(task, NULL, "damp"), grid, BF_AS_FRAMES(pairs), BF_AS_FLOAT(paganin->strength));
    bf_fft(task, pairs, BF_INVERSE, paganin->width, paganin->height, 1, count);
    BF_LAUNCH(task, bf_kernel(task, NULL, "split_pairs"), bf_grid(in->width, in->height, count), BF_AS_FRAMES(in),
              BF_AS_FRAMES(pairs), BF_AS_FRAMES(bf_out(task)));
}

BF_FILTER(paganin, .name = "paganin", .summary = "Undo the propagation of transmission images, for one material",
          .kind = BF_FRAME, .properties = properties, .kernel_file = "tomo/paganin.cl", .granule = 2,
          .shared_size = sizeof(Paganin), .describe = describe, .memory = memory, .process = process);
