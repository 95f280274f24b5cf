/* A lane is a thread that takes parts and drives every step of each. It only enqueues device work
 * and hands files to the reader and writer threads, so all of these overlap. As no step has a thread
 * of its own, none can block another, and no graph deadlocks. */
#pragma once

#include "execution.h"

typedef struct BfLane BfLane;

/* The frames that wait at one input of a step. */
typedef struct {
    GQueue queue;
    gint64 frames; /* in the queue and the store */
    gint64 bytes;  /* in the queue */
    gint64 room;   /* bytes that the queue may hold */
    gboolean ended;
    BfStore *spill;                 /* the frames that come after the queue's */
    gint64 spill_next, spill_shift; /* its first frame, and what turns its indices into the stream's */
    BfFrames **last;                /* the last frame taken: as it came, then on each device */
} BfPort;

/* A step within one lane. */
typedef struct {
    BfLane *lane;
    BfStep *step;
    BfFlow *flow;
    BfTask **tasks; /* for each of the lane's devices, or just one; made when first used */
    BfTask *mover;  /* owns the stores of its ports */

    /* For the current part. */
    const BfDuty *duty;
    BfPort *ports;
    BfOutlet outlet;
    gboolean ended, flushed;
    gboolean emitting; /* its `emit` may have more */
    int turn;          /* the port that a gather takes from next */

    GQueue reads;     /* sources: batches on their way, in order */
    gint64 requested; /* sources: the first frame that is not */

    /* Under the flow's lock. */
    int in_flight; /* jobs on other threads */
    GQueue idle_jobs;
} BfActor;

enum { BF_MOST_MARKS = 33 };

/* The latest work that a lane gave one device. */
typedef struct {
    BfGpu *gpu;
    cl_event marks[BF_MOST_MARKS]; /* a ring */
    guint64 marks_made, marks_ended;
    guint batches;
} BfPace;

struct BfLane {
    BfExecution *execution;
    BfContext *context;
    const BfStage *stage;
    BfPace *devices; /* stream filters use the first; frame filters have a copy on each */
    int n_devices;
    guint rotation;   /* for choosing among equals */
    BfActor **actors; /* by the index of the step */
    gboolean estimating;
};

/* A lane on `count` of the run's devices from `first` on. */
BfLane *bf_lane_new(BfExecution *execution, const BfStage *stage, int first, int count);
/* Returns once the last frames are handed to the writers. */
void bf_lane_run(BfLane *lane, BfDuties *duties);
/* Waits for its writes and its devices. */
void bf_lane_free(BfLane *lane);

static inline gboolean bf_lane_stopped(const BfLane *lane)
{
    return bf_journal_stopped(&lane->context->journal);
}

static inline BfGpu *bf_lane_gpu(const BfLane *lane, int slot)
{
    return lane->n_devices ? lane->devices[slot].gpu : NULL;
}

/* actor.c: the actor's copy on the lane's device `slot`, started if it is new. */
BfTask *bf_actor_task(BfActor *actor, int slot);
/* Notes the work just enqueued, and waits if the device is too far behind. */
void bf_actor_keep_pace(BfActor *actor, BfGpu *gpu);
/* The slot of the device that holds the frames, or else of the one that is most free. */
int bf_lane_slot_for(BfLane *lane, const BfFrames *frames);

/* filter.c: steps that have inputs. The port that the actor waits for, or -1 if it can advance. */
int bf_filter_waits_for(const BfActor *actor);
void bf_filter_advance(BfActor *actor);

/* port.c: sends frames to the ports that want them. */
void bf_actor_deliver(BfActor *actor, BfFrames *frames);
void bf_actor_end(BfActor *actor);
/* The frames that can be taken without copying. */
gint64 bf_port_head(BfActor *actor, BfPort *port);
/* How many of the next `count` frames have one depth. */
gint64 bf_port_alike(BfActor *actor, BfPort *port, gint64 count);
/* The next `count` frames, on the lane's device `slot`, or where they are if that is -1. An ended
 * port repeats its last frame. */
BfFrames *bf_port_take(BfActor *actor, BfPort *port, gint64 count, int slot);
void bf_port_clear(BfActor *actor, BfPort *port);

/* io.c: gives the flows their crews, which end with the array. */
GPtrArray *bf_io_open(BfExecution *execution);
/* Waits for the source's next batch and delivers it. */
void bf_source_advance(BfActor *actor);
/* Hands frames to the writers; waits while too many are in flight. */
void bf_sink_submit(BfActor *actor, BfFrames *frames);
/* Waits for the actor's jobs, and drops what was read ahead. */
void bf_io_drain(BfActor *actor);
/* That, and frees them. */
void bf_io_finish(BfActor *actor);
