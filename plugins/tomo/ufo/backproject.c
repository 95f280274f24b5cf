#include "sinograms.h"

enum { NEAREST, TEXTURE };

static const BfChoice modes[] = {{"nearest", NEAREST, "MODE_NEAREST"}, {"texture", TEXTURE, "MODE_TEXTURE"}, {0}};

static const BfProperty properties[] = {
    SINOGRAM_PROPERTIES,
    BF_ENUM("mode", TEXTURE, modes, "Take the nearest column, or interpolate (texture)"),
    {0},
};

static void start(BfTask *task)
{
    sinograms_start(task, 1, bf_int(task, "mode") == NEAREST);
}

BF_FILTER(backproject, .name = "backproject", .summary = "Back-project filtered sinograms, with UFO's conventions",
          .kind = BF_FRAME, .properties = properties, .batch = DIRECT_SLICES, .state_size = sizeof(Direct),
          .describe = sinograms_describe, .memory = sinograms_memory, .start = start, .process = sinograms_process);
