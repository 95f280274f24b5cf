/* UFO's `from,to,step`. */
#pragma once

#include <beamflow-plugin.h>

/* The count is 0 if the step is. */
typedef struct {
    double from, step;
    gint64 count;
} Range;

/* In `describe`. `is_single` counts the values in single precision. */
Range range_of(BfTask *task, const char *property, gboolean is_single);
