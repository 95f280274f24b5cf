#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_FLOAT("amount", 1, 0, 100, "How much of the difference from the neighbours is added"),
    {0},
};

/* The kernel reads one row above and below. Saying so lets Beamflow cut a run into parts by rows. */
BF_FILTER(plugin, .name = "@NAME@", .summary = "Sharpen each frame", .kind = BF_FRAME, .properties = properties,
          .kernel_file = "@NAME@.cl", .needs = bf_same_rows, .margin = 1);
