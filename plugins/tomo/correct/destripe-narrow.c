/* Stripes with sharp sides, from the curvature across the columns that all views share. */
#include "destripe-auto.h"

enum { CHUNK = 32 }; /* as in the kernels */
enum { ROUNDS = 6 };

BfFrames *shared_curvature(BfTask *task, const Sectors *sectors)
{
    BfFrames *each = bf_new_like(task, sectors->means), *shared = new_profiles(task, 2);

    BF_LAUNCH(task, bf_kernel(task, NULL, "bend_sectors"), bf_grid_of(each), BF_AS_FRAMES(sectors->means),
              BF_AS_FRAMES(each));
    robust_means(task, each, shared, 3);
    return shared;
}

BfFrames *find_narrow_stripes(BfTask *task, const Sectors *sectors, BfFrames *curvature, BfFrames *known)
{
    BfFrames *stripes = new_profiles(task, 1), *rest = new_profiles(task, 2), *terms = new_profiles(task, 4);
    BfFrames *scatter = bf_new_shaped(task, stripes->count, 1, 1, 1);
    const BfGrid columns = bf_grid_of(stripes);

    bf_clear(task, stripes);
    BF_LAUNCH(task, bf_kernel(task, NULL, "measure_scatter"), group_for_each(task, stripes->count),
              BF_AS_FRAMES(curvature), BF_AS_FRAMES(scatter));
    for (int round = 0; round < ROUNDS; round++) {
        BF_LAUNCH(task, bf_kernel(task, NULL, "leave_curvature"), columns, BF_AS_FRAMES(curvature), BF_AS_FRAMES(known),
                  BF_AS_FRAMES(stripes), BF_AS_FRAMES(rest), BF_AS_INT(round == 0));
        BF_LAUNCH(task, bf_kernel(task, NULL, "weigh_columns"), columns, BF_AS_FRAMES(curvature), BF_AS_FRAMES(known),
                  BF_AS_FRAMES(stripes), BF_AS_FRAMES(rest), BF_AS_FRAMES(scatter), BF_AS_FRAMES(terms),
                  BF_AS_FLOAT(sectors->axis), BF_AS_INT(round == 0));
        BF_LAUNCH(task, bf_kernel(task, NULL, "fit_columns"),
                  bf_grid((stripes->width - 1) / CHUNK + 1, 1, stripes->count), BF_AS_FRAMES(terms),
                  BF_AS_FRAMES(stripes));
    }
    return stripes;
}
