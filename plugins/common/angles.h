/* The one rule for evenly spaced views. */
#pragma once

#include <glib.h>

/* In the unit of `arc`. The last view is one step short of it, unless `endpoint`. */
static inline double even_angle(double arc, gint64 view, gint64 views, gboolean endpoint)
{
    return arc * (double)view / (double)MAX(views - (endpoint != 0), 1);
}
