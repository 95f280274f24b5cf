/* Averages the darks and the flats on the host. */
#pragma once

#include "recipe/recipe.h"

/* The sets of flats that the recipe blends; 1 without flats. */
gint64 count_sets(const Recipe *recipe);

/* The caller's means of those rows, or of all if NULL: that of the darks, or else the scan's dark level, and then that
 * of each set of flats, if there are flats. NULL after an error. */
float *read_means(Session *session, const Recipe *recipe, const GArray *rows, GError **error);
