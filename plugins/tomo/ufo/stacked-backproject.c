#include "sinograms.h"

static const BfChoice precisions[] = {{"int8", 0, "INT8"}, {"half", 1, "HALF"}, {"single", 2, "SINGLE"}, {0}};

static const BfProperty properties[] = {
    SINOGRAM_PROPERTIES,
    BF_ENUM("precision-mode", 2, precisions, "Unused; all modes compute in single precision"),
    {0},
};

static void describe(BfTask *task)
{
    sinograms_describe(task);
    /* Shallow stacks share a launch. */
    bf_self(task)->batch = MAX(DIRECT_SLICES / bf_input(task, 0)->depth, 1);
}

static void start(BfTask *task)
{
    sinograms_start(task, -1, FALSE);
}

BF_FILTER(stacked_backproject, .name = "stacked-backproject",
          .summary = "Back-project stacks of filtered sinograms, mirrored against backproject", .kind = BF_FRAME,
          .properties = properties, .state_size = sizeof(Direct), .describe = describe, .memory = sinograms_memory,
          .start = start, .process = sinograms_process);
