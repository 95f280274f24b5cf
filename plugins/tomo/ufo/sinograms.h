/* UFO's conventions for back-projecting sinograms. The filter's bf_state() is a Direct. */
#pragma once

#include "tomo/project/direct.h"

/* clang-format off */
#define SINOGRAM_PROPERTIES                                                                                            \
    BF_UINT("num-projections", 0, 0, 32768, "Views in a half turn; 0 takes the sinogram's height"),                    \
    BF_UINT("offset", 0, 0, 32768, "Index of the sinogram's first view"),                                              \
    BF_DOUBLE("axis-pos", -1, -1, 32768, "Axis, with the centre of column 0 at 0.5; -1 is the middle",                 \
              .unit = "pixels"),                                                                                       \
    BF_DOUBLE("angle-step", -1, -DBL_MAX, DBL_MAX, "Step between views; -1 and 0 mean pi / num-projections",           \
              .unit = "radians"),                                                                                      \
    BF_DOUBLE("angle-offset", 0, 0, DBL_MAX, "Angle of view 0", .unit = "radians"),                                    \
    BF_UINT("roi-x", 0, 0, G_MAXUINT, "First column of the slice"),                                                    \
    BF_UINT("roi-y", 0, 0, G_MAXUINT, "First row of the slice"),                                                       \
    BF_UINT("roi-width", 0, 0, G_MAXUINT, "Width of the slice; 0 takes the sinogram's"),                               \
    BF_UINT("roi-height", 0, 0, G_MAXUINT, "Height of the slice; 0 takes the sinogram's width")
/* clang-format on */

/* In `start`. A point lies over x cos t + `sense` y sin t, where y grows with the row. */
void sinograms_start(BfTask *task, double sense, gboolean nearest);

/* Callbacks for the filter. */
void sinograms_describe(BfTask *task);
gsize sinograms_memory(BfTask *task, const BfRegion *region, gint64 batch);
void sinograms_process(BfTask *task);
