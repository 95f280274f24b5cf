#include "common/choices.h"

static void process(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);

    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_INT(in->is_complex ? -(in->width / 4 * 2) : -(in->width / 2)),
              BF_AS_INT(-(in->height / 2)), BF_AS_INT(ADDRESS_REPEAT));
}

BF_FILTER(swap_quadrants, .name = "swap-quadrants", .summary = "Move each frame's first pixel to its middle",
          .kind = BF_FRAME, .kernel_file = "image/shift.cl", .process = process);
