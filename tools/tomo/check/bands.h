/* A few whole sinograms, for all that is measured before the main run. */
#pragma once

#include "recipe/recipe.h"
#include "threads.h"

enum { MOST_BANDS = 4 };

/* Each is the mean of a few neighbouring rows of plain attenuation, all finite, with the recipe's views and
 * columns and no binning. */
typedef struct {
    gint64 count, views, columns;
    double rows[MOST_BANDS]; /* the middle of each on the detector */
    gint64 thickness;        /* rows in each */
    float *values;
} Bands;
