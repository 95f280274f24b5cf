/* A stream filter that sums projections into a volume, a slab at a time. Its bf_shared() begins with a Slabs,
 * and its bf_state() with a Slab. */
#pragma once

#include "volume.h"

typedef struct {
    Volume volume;
    gboolean is_one_frame; /* the slices are planes, not frames */
} Slabs;

typedef struct {
    BfFrames *sums;
    gint64 received, emitted;
    gboolean complete;
} Slab;

/* Fails because the stream has `comparison` (such as "more than ") `count` projections. */
void slab_refuse_count(BfTask *task, BfError code, gint64 views, const char *comparison, gint64 count);
/* In `describe`, before the poses are prepared: checks the input against `views`. */
void slab_check_input(BfTask *task, gint64 views);
/* In `describe`, once the volume has its views, columns, size and addressing. With `is_scan` each slice
 * has its own poses. */
void slab_describe(BfTask *task, Pose (*pose_of)(BfTask *task, gint64 view, gint64 slice), gboolean is_scan);

/* Adds the next views: the input's rows, in every `interleave`-th float of `rows`. */
void slab_add(BfTask *task, BfFrames *rows, int interleave);

/* Callbacks for the filter. slab_process() adds the input as it is. */
void slab_needs(BfTask *task, int port, BfRegion *region);
gsize slab_memory(BfTask *task, const BfRegion *region, gint64 batch);
void slab_process(BfTask *task);
void slab_flush(BfTask *task);
void slab_emit(BfTask *task);
