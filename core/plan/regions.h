/* What each step must do for a part: needs travel upstream from the sinks. */
#pragma once

#include "plan.h"

/* Batches that may wait at one port of a join before further ones go to the staging store. */
enum { BF_QUEUED_BATCHES = 3 };

/* A step's work in one part. */
typedef struct {
    BfRegion region;  /* of its output; empty if it has nothing to do */
    BfRegion *inputs; /* for each port */
    gint64 batch;     /* most frames that it takes at once */
    gint64 least;     /* frames that it waits for */
    int in_flight;    /* sources and sinks: batches that other threads have at once */
    gint64 emits;     /* most frames in a batch of its output */
    gboolean joins;   /* it uploads several batches of its source as one */
} BfDuty;

typedef struct {
    guint count;
    BfDuty of[]; /* by the index of the step */
} BfDuties;

/* The regions for a part; with a NULL range, for the whole stage. */
BfDuties *bf_duties_for_part(const BfStage *stage, const BfRange *range);
/* The regions for making just frame 0 of one step. */
BfDuties *bf_duties_for_estimate(const BfStage *stage, const BfStep *step);
/* Fills in the batch sizes. */
void bf_duties_size(BfDuties *duties, const BfStage *stage, const BfSizes *sizes);
void bf_duties_free(BfDuties *duties);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfDuties, bf_duties_free)

/* Whether the sink fetches its frames from the device itself, through one slot. */
gboolean bf_sink_takes_pieces(const BfStep *step, const BfDuty *duty, const BfSizes *sizes);
/* The bytes of a frame as the levels or the packed form that a device makes for the sink, or 0 if it makes neither.
 * They take memory, which a tight budget lacks. */
gint64 bf_sink_converted_bytes(const BfStep *step, const BfDuty *duty, const BfSizes *sizes);
/* The bytes of one frame of the step's output with the region's rows. */
gint64 bf_region_frame_bytes(const BfStep *step, const BfRegion *region, BfSample sample);
/* size.c: whether a lane must let the sink finish before it begins another part. */
gboolean bf_sink_must_finish(const BfStage *stage, const BfDuties *duties, const BfStep *sink);
/* Frames that parts and shares of these steps are multiples of. */
gint64 bf_granule(const GPtrArray *steps);

static inline gboolean bf_region_is_empty(const BfRegion *region)
{
    return region->first >= region->end || region->row >= region->row_end;
}
