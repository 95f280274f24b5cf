/* The wavelet-Fourier filter of Münch et al. damps the vertical details of each level at the lowest
 * frequencies along the views. Only those frequencies change, so only they are transformed: first
 * along the views, and then the few rows that this gives along the columns. */
#include "destripe.h"

static const BfProperty properties[] = {
    BF_UINT("levels", 3, 1, 12, "Wavelet levels; each one more takes stripes twice as wide"),
    BF_FLOAT("sigma", 1, 0.01, 32, "Width of the damping; more takes stripes that vary more",
             .unit = "cycles per scan"),
    {0},
};

/* Cosine n has n/2 cycles, and beyond four sigmas the damping is nil. */
static gint64 cosines_of(BfTask *task)
{
    return MIN((gint64)(8 * bf_float(task, "sigma")) + 1, bf_output(task)->height);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    return profiles_bytes(task, 3 * cosines_of(task) + CHANGE_ROWS, batch);
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *cosines = new_profiles(task, cosines_of(task)), *coarse = cosines;
    BfFrames *spare[] = {bf_new_like(task, cosines), bf_new_like(task, cosines)};

    BF_LAUNCH(task, bf_kernel(task, NULL, "to_cosines"), bf_grid_of(cosines), BF_AS_FRAMES(in), BF_AS_FRAMES(cosines),
              BF_AS_FLOAT(bf_float(task, "sigma")));
    for (int level = 0; level < bf_int(task, "levels"); level++) {
        BF_LAUNCH(task, bf_kernel(task, NULL, "drop_wavelet_level"), bf_grid_of(cosines), BF_AS_FRAMES(coarse),
                  BF_AS_FRAMES(spare[level % 2]), BF_AS_INT(1 << level));
        coarse = spare[level % 2];
    }
    BF_LAUNCH(task, bf_kernel(task, NULL, "subtract_details"), bf_grid_of(in), BF_AS_FRAMES(in), BF_AS_FRAMES(cosines),
              BF_AS_FRAMES(coarse), BF_AS_FRAMES(bf_out(task)));
    report_change(task);
}

BF_FILTER(destripe_wavelet, .name = "destripe-wavelet",
          .summary = "Damp a sinogram's stripes by Münch's wavelet filter", .kind = BF_FRAME, .properties = properties,
          .results = change_results, .kernel_file = "tomo/destripe.cl", .describe = require_real_planes,
          .memory = memory, .process = process);
