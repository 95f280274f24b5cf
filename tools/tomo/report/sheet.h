/* The contact sheet of a sweep. */
#pragma once

#include "picture.h"

typedef struct {
    const char *label;
    Image slice; /* without values if there is none */
    double sharpness;
} Tile;

/* How much of a slice's variation lies in few edges: the root mean square of its smoothed gradient over the mean.
 * Blur, arcs, rings and noise all lower it, and the slice's scale does not matter. */
double image_sharpness(const Image *image);

/* Each slice whole, and beside it, unshrunk, the place where the slices differ most. At least one has values. */
GBytes *sheet_to_png(const Tile *tiles, gint64 count);
