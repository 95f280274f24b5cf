#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_BOOL("use-one-sided-gradient", TRUE, "Continue the slope, not the value, where a gap reaches the edge"),
    {0},
};

BF_FILTER(horizontal_interpolate, .name = "horizontal-interpolate",
          .summary = "Interpolate along the rows of input 0 where the mask (input 1) is above 0", .kind = BF_FRAME,
          .inputs = 2, .properties = properties, .kernel_file = "tomo/horizontal-interpolate.cl",
          .describe = bf_require_same_size, .needs = bf_same_rows);
