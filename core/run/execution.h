/* All that changes while a plan runs. */
#pragma once

#include "plan/regions.h"

/* What a step's copies in all lanes share. */
typedef struct {
    GMutex lock; /* sources and sinks: over their jobs */
    GCond changed;
    BfCrew *crew;      /* that does those */
    gint64 turn;       /* in-turn sinks: the next frame to hand over */
    atomic_llong done; /* frames read or stored */
    gboolean estimated;
} BfFlow;

typedef struct {
    atomic_llong batches, parts;
} BfDeviceWork;

typedef struct {
    const BfPlan *plan;
    gboolean timestamps;
    GPtrArray *stages;   /* the plan's, or smaller ones where those ran out of memory */
    GPtrArray *retries;  /* owns the latter */
    BfFlow *flows;       /* by the index of the step */
    BfDeviceWork *work;  /* by the GPU node's number */
    gint64 began, ended; /* monotonic microseconds */
} BfExecution;

BfExecution *bf_execution_new(const BfPlan *plan, gboolean timestamps);
void bf_execution_free(BfExecution *execution);

/* Starts the plan's sinks. */
void bf_prepare_sinks(const BfPlan *plan);
/* Runs the stages and commits the sinks. Meanwhile, and at the end, this thread calls `tick` ten times a second. */
void bf_execution_run(BfExecution *execution, void (*tick)(void *data), void *data);

/* progress.c: by the index of the step, the frames that each source and sink will move. */
double *bf_frames_to_move(const BfPlan *plan);
BfProgress bf_progress_of(const BfExecution *execution, const double *frames);
