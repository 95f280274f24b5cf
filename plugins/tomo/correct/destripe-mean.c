#include "destripe.h"

static const BfProperty properties[] = {
    BF_UINT("size", 15, 3, 255, "Columns over which the mean row is smoothed; stripes up to a quarter as wide go"),
    {0},
};

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    return profiles_bytes(task, 3 + CHANGE_ROWS, batch);
}

/* The mean is the first of the cosines that destripe-wavelet works on. */
static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *mean = new_profiles(task, 1), *median = new_profiles(task, 1);
    BfFrames *smooth = new_profiles(task, 1);

    BF_LAUNCH(task, bf_kernel(task, NULL, "to_cosines"), bf_grid_of(mean), BF_AS_FRAMES(in), BF_AS_FRAMES(mean),
              BF_AS_FLOAT(1));
    BF_LAUNCH(task, bf_kernel(task, NULL, "smooth_by_median"), bf_grid_of(mean), BF_AS_FRAMES(mean),
              BF_AS_FRAMES(median), BF_AS_INT(bf_int(task, "size") / 2));
    /* A median is jagged, which would leave faint rings of its own. */
    BF_LAUNCH(task, bf_kernel(task, NULL, "drop_wavelet_level"), bf_grid_of(mean), BF_AS_FRAMES(median),
              BF_AS_FRAMES(smooth), BF_AS_INT(1));
    BF_LAUNCH(task, bf_kernel(task, NULL, "subtract_details"), bf_grid_of(in), BF_AS_FRAMES(in), BF_AS_FRAMES(mean),
              BF_AS_FRAMES(smooth), BF_AS_FRAMES(bf_out(task)));
    report_change(task);
}

BF_FILTER(destripe_mean, .name = "destripe-mean", .summary = "Subtract the fine detail of a sinogram's mean row",
          .kind = BF_FRAME, .properties = properties, .results = change_results, .kernel_file = "tomo/destripe.cl",
          .describe = require_real_planes, .memory = memory, .process = process);
