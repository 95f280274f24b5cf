/* The parts of axis-from-slices. A slice is turned so that the rays of the half turn's first view run along y. The
 * streaks of a wrong axis then run along y too, and so stay within one strip of columns. */
#pragma once

#include "axis.h"

/* Trial axes lie half a pixel apart, and are reconstructed together. */
enum { TRIALS = 16, STRIP = 8, MOST_HALVES = 2 * MOST_SINOGRAMS, MOST_LEVELS = 12 };

/* The sums of the gradient's length, of negative values, and of the gradient's square. The first two have dips. */
typedef enum { VARIATION, NEGATIVE, ENERGY, MEASURES, DIPPING = ENERGY } Measure;
enum { ALL_VIEWS, EVEN_VIEWS, ODD_VIEWS, CHOICES };

/* A half turn of one sinogram, binned and filtered. */
typedef struct {
    int bin, width, count;
    float *cosines, *sines;
    int stride, margin; /* of `rows`, which have two samples a pixel, and the first pixel at `margin` */
    float *rows;
} Level;

/* The pixels [x, x + STRIP) right of the axis, within `radius` of it. */
typedef struct {
    const Level *level;
    int x;
    double first, radius; /* the first trial axis; both in the level's pixels */
    double measures[MEASURES][CHOICES][TRIALS];
    double worth; /* how much it says of the axis */
} Strip;

/* ---- axis-levels.c ---- */

/* Uses the views of the band's first half turn. */
void level_make(Level *level, const Band *band, int bin);
void level_clear(Level *level);

/* ---- axis-strips.c ---- */

void strip_measure(Strip *strip);

/* ---- axis-dips.c ---- */

/* The least value of a measure among the trial axes. */
typedef struct {
    Estimate estimate; /* in unbinned columns */
    double clarity;    /* its depth, over what chance gives */
    double weight;     /* the same, with the area of the slice, to compare distant axes */
} Dip;

/* The strips are that share of all, at one level and for the same trial axes. Adds to their worth. */
void dips_find(Strip *strips, int count, double share, Dip dips[DIPPING]);
Dip dips_combine(const Dip *dips, int count);

/* ---- axis-search.c: coarse slices about every column, then strips of ever finer ones ---- */

typedef struct {
    int levels, halves;
    Level level[MOST_LEVELS][MOST_HALVES]; /* the first is the coarsest */
} Slices;

/* A negative `guess` is none. */
Dip slices_search(BfTask *task, const Slices *slices, double guess, Dip *rival);
