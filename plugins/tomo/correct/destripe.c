#include "destripe.h"

const BfResult change_results[] = {
    {"change", BF_MERGE_SUM, "The energy of the change to the slices; over `signal`, its squared relative L2 norm"},
    {"signal", BF_MERGE_SUM, "The energy of the slices before the change, in the same arbitrary unit"},
    {"overcorrected", BF_MERGE_SUM, "Sinograms that changed far more than their stripes explain"},
    {0},
};

Defects find_defects(BfTask *task, double snr, gint64 radius)
{
    BfFrames *statistics = new_profiles(task, 2), *defects = new_profiles(task, 1);

    BF_LAUNCH(task, bf_kernel(task, NULL, "measure_columns"), bf_grid_of(defects), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(statistics));
    BF_LAUNCH(task, bf_kernel(task, NULL, "find_defects"), bf_grid_of(defects), BF_AS_FRAMES(statistics),
              BF_AS_FRAMES(defects), BF_AS_FLOAT(snr), BF_AS_INT(radius));
    return (Defects){defects, statistics};
}

void report_change(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *sums = new_profiles(task, CHANGE_ROWS);

    BF_LAUNCH(task, bf_kernel(task, NULL, "measure_change"), bf_grid(in->width, 1, in->count), BF_AS_FRAMES(in),
              BF_AS_FRAMES(bf_out(task)), BF_AS_FRAMES(sums));
    BF_LAUNCH(task, bf_kernel(task, NULL, "count_change"), bf_grid(1, 1, in->count), BF_AS_FRAMES(sums),
              BF_AS_BUFFER(bf_counter(task, "change")), BF_AS_BUFFER(bf_counter(task, "signal")),
              BF_AS_BUFFER(bf_counter(task, "overcorrected")));
}
