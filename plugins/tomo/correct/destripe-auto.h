/* The stages of destripe-auto. They work on sectors: the means of the views in equal ranges of angle. A profile of
 * stripes is one row for each sinogram. */
#pragma once

#include "destripe.h"

/* destripe-auto.cl has these too. */
enum { MOST_SECTORS = 96, LANES = 8, KNOT_SPACING = 3, BAND = 16, MOST_RADII = 512 };

typedef struct {
    BfFrames *means;  /* a row for each sector that has views */
    BfFrames *places; /* a table: for each sector of the turn, its row or -1 */
    gint64 count;     /* in a full turn; a multiple of 2 * LANES */
    gint64 end;       /* no sector from here on has views */
    double axis;
} Sectors;

/* For each column of the rows: the mean of the values within `reach` deviations of the median, and below it the
 * variance of that mean. */
static inline void robust_means(BfTask *task, BfFrames *rows, BfFrames *means, double reach)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, "robust_means"), bf_grid(rows->width, 1, rows->count), BF_AS_FRAMES(rows),
              BF_AS_FRAMES(means), BF_AS_FLOAT(reach));
}

/* destripe-narrow.c: the curvature across the columns that the sectors share, as robust_means() gives it. */
BfFrames *shared_curvature(BfTask *task, const Sectors *sectors);
/* A profile of the stripes with sharp sides that remain once `known` is subtracted. */
BfFrames *find_narrow_stripes(BfTask *task, const Sectors *sectors, BfFrames *curvature, BfFrames *known);
enum { NARROW_ROWS = 8 }; /* of profiles that one call takes */

/* destripe-soft.c: a polar slice of `radii` steps of `step` columns to either side of the axis. */
typedef struct {
    gint64 radii;
    double step;
    BfFrames *hilbert, *response; /* tables, once soft_scale_start() has made them */
} SoftScale;

void soft_scale_start(SoftScale *scale, BfTask *task);
/* Adds the soft stripes that remain, once `narrow` and `soft` are subtracted, to `soft`. */
void add_soft_stripes(BfTask *task, const Sectors *sectors, const SoftScale *scale, BfFrames *narrow, BfFrames *soft);
/* The bytes that those two take. */
gsize soft_scale_bytes(BfTask *task, const SoftScale *scale, gint64 batch);
