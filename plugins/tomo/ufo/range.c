#include "range.h"

#include <math.h>

enum { LONGEST_RANGE = 1 << 20 };

Range range_of(BfTask *task, const char *property, gboolean is_single)
{
    gsize listed;
    const double *list = bf_list(task, property, &listed);

    if (listed != 3) {
        bf_fail(task, BF_ERROR_PIPELINE, "%s must be from,to,step, but has %zu values", property, listed);
        return (Range){0};
    }
    if (list[2] == 0)
        return (Range){0};
    const double count =
        is_single ? ceilf(((float)list[1] - (float)list[0]) / (float)list[2]) : ceil((list[1] - list[0]) / list[2]);
    if (count >= 1 && count <= LONGEST_RANGE)
        return (Range){list[0], list[2], (gint64)count};
    bf_fail(task, BF_ERROR_PIPELINE, "%s=%g,%g,%g must hold from 1 to %d values", property, list[0], list[1], list[2],
            LONGEST_RANGE);
    return (Range){0};
}
