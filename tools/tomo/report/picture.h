/* Grey pictures for people to look at. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 width, height;
    float *values; /* NAN where nothing is known */
} Image;

typedef struct {
    double low, high;
} Contrast;

/* Filled with NAN. */
Image image_new(gint64 width, gint64 height);
/* At most `side` pixels each way, by averaging; the two directions shrink independently. */
Image image_shrink(const Image *image, gint64 side);
/* The values that leave out the share `outliers` at either end. */
Contrast image_contrast(const Image *image, double outliers);
/* Writes digits, capitals and a few signs in `ink`, in cells of 4 x 6 dots of `dot` pixels. */
void image_label(Image *image, gint64 left, gint64 top, int dot, const char *text, float ink);
GBytes *image_to_png(const Image *image, Contrast contrast);
