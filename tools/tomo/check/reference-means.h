/* Averages the darks and the flats on the host. */
#pragma once

#include "recipe/recipe.h"

/* The sets of flats that the recipe blends; 1 without flats. */
gint64 count_sets(const Recipe *recipe);

/* A view's flat lies that part of the way from one set to another, and its transmission takes the factor. */
typedef struct {
    gint64 from, to;
    float way, factor;
} Blend;

/* `sets` is what count_sets() gives, and `view` counts in the scan. */
Blend blend_of_view(const Recipe *recipe, gint64 sets, gint64 view);

/* The caller's means of those rows, or of all if NULL: that of the darks, or else the scan's dark level, and then that
 * of each set of flats, if there are flats. NULL after an error. */
float *read_means(Session *session, const Recipe *recipe, const GArray *rows, GError **error);
