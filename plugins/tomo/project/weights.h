/* How much each view counts. */
#pragma once

#include <glib.h>

/* Each view's share of a half turn, in radians, for angles in any order, spacing and range. Views
 * of one direction split its share. A missing wedge counts for no view. */
double *view_weights(const double *angles, gsize count);

/* The views' indices in the order of their directions, which are angles modulo pi. */
gsize *sort_directions(const double *angles, gsize count);
double direction_of(double angle);
