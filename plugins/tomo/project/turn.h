/* The angles of the views, as our own filters take them. */
#pragma once

#include <beamflow-plugin.h>

#define ANGLE_PROPERTIES(default_arc)                                                                                  \
    BF_LIST("angles", BF_TYPE_DOUBLES, NULL, "One for each view, in any order and spacing", .unit = "degrees"),        \
        BF_DOUBLE("arc", default_arc, -1e6, 1e6, "Range of evenly spaced views, if there are no angles",               \
                  .unit = "degrees"),                                                                                  \
        BF_BOOL("endpoint", FALSE, "The last view lies at the end of the arc, not one step short")

/* In radians, for `count` views; the caller's to free. */
double *turn_angles(BfTask *task, gsize count);

/* In `describe`: fails unless input 0 can be sinograms. */
void require_sinograms(BfTask *task);
