/* A plan is a sequence of stages, joined by staging stores. A stage is cut into parts: ranges of its
 * sinks' frames, each with just the input that it needs. Once made, a plan never changes. */
#pragma once

#include "task/task.h"

enum { BF_N_LIMITS = BF_LIMIT_PROCESSES + 1 };

typedef struct {
    gint64 first, end;
} BfRange;

typedef struct {
    BfContext *context;
    gint64 limits[BF_N_LIMITS];
    gint64 host_budget, device_budget;

    GPtrArray *steps;  /* owns them all */
    GPtrArray *order;  /* those that run, producers first */
    GPtrArray *stages; /* in the order of running */

    /* For a share, or a resumed run; see share.c. */
    GArray *missing;     /* what this run makes; NULL if it makes all */
    GPtrArray *repeated; /* steps that do the same in every share */
} BfPlan;

/* How a stage spends its budget. */
typedef struct {
    int lanes;                       /* parts that run at the same time, for each device */
    gint64 part;                     /* frames in a part */
    gint64 batch_bytes;              /* that a batch of a filter aims for */
    gint64 slot_bytes;               /* that a batch of a source or sink aims for */
    int depth;                       /* such batches in flight, for each source or sink of a lane */
    gboolean thrifty;                /* batches stay small even where a filter would wait for more */
    double room_share;               /* of the room that filters wish for, which they get */
    gint64 host_bytes, device_bytes; /* what all of that takes, at most */
} BfSizes;

typedef struct {
    const BfPlan *plan;
    GPtrArray *steps; /* producers first */
    BfRange range;    /* of its sinks, if they agree on one */
    gint64 device_budget;
    BfSizes sizes;
    gboolean cuttable;
    GArray *parts; /* BfRange; if there is only one, each sink stores all that it wants */
} BfStage;

/* A failure is in the context's journal, and leaves a plan that can only be explained and freed. */
BfPlan *bf_plan_new(BfContext *context, const BfGraph *graph, const gint64 limits[BF_N_LIMITS]);
void bf_plan_free(BfPlan *plan);

/* A new stage with the same steps, for about half the device memory. NULL if it cannot do with less. */
BfStage *bf_stage_smaller(const BfStage *stage);
void bf_stage_free(BfStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BfStage, bf_stage_free)

/* Why the steps cannot make some frames alone or again, or NULL if they can. */
char *bf_why_unshareable(const GPtrArray *steps);

static inline gint64 bf_stage_frames(const BfStage *stage)
{
    return stage->range.end - stage->range.first;
}

/* NULL stands for the whole stage. */
static inline const BfRange *bf_stage_part(const BfStage *stage, guint index)
{
    return stage->parts->len > 1 ? &g_array_index(stage->parts, BfRange, index) : NULL;
}
