/* Back-projection of whole projections in any beam, between any frames on the device. */
#pragma once

#include "geometry.h"

/* Views that one launch sums, so that the slices are seldom read and written. */
enum { VOLUME_VIEWS = 128 };

typedef struct {
    gint64 views, columns, rows; /* of the projections */
    gint64 size[3];
    int addressing;
    const Pose *poses;
    /* In their place, where each slice has poses of its own. Then k is always 0. */
    Pose (*scan)(BfTask *task, gint64 view, gint64 slice);

    /* volume_prepare() fills in the rest. */
    Projection *projections; /* unless it is a scan */
    double scan_span[2];
    char *options; /* of its program */
    gint64 depth;  /* slices that a work item sums */
} Volume;

/* In `describe`, once the first half is filled in. */
void volume_prepare(Volume *volume, BfTask *task);

/* The rows of all views that some slices, as frames, and their rows are made of. */
BfRegion volume_shadow(const Volume *volume, const BfRegion *slices);
/* The scratch for adding `views` at once to those slices. */
gsize volume_scratch(const Volume *volume, const BfRegion *slices, gint64 views);

/* Some views. `frames` has their rows from `row` on, in every `interleave`-th float. */
typedef struct {
    BfFrames *frames;
    gint64 first, row;
    int interleave;
} Shadows;

/* Adds them to the slices from `first_slice` on, which are the planes of `sums`. */
void volume_backproject(const Volume *volume, BfTask *task, Shadows shadows, BfFrames *sums, gint64 first_slice);
