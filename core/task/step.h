/* A step is a node of the graph as it runs: its format is settled, and it may stand for several
 * fused nodes or be one that the planner put in. After planning, only its account changes. */
#pragma once

#include "context.h"

typedef struct BfStep BfStep;

typedef struct {
    BfStep *step;
    int port;
} BfLink;

typedef struct {
    gboolean published;
    double value;
    gint64 frame; /* that gave it, for the rule "last" */
} BfOutcome;

/* See bf_accept_levels(). */
typedef struct {
    BfSample sample; /* BF_F32 if it takes none */
    float low, high;
} BfLevels;

/* See bf_accept_packed(). */
typedef struct {
    gsize bytes; /* 0 if it has no form of its own */
    void (*pack)(BfTask *task, BfFrames *frames, BfFrames *packed);
} BfPacking;

/* What the step's tasks have in common. */
typedef struct {
    GMutex lock;
    GArray *programs;    /* see kernels.c; NULL at first */
    GHashTable *warned;  /* the formats */
    BfOutcome *outcomes; /* for each result */
} BfAccount;

struct BfStep {
    BfContext *context;
    int index; /* in the plan's steps */
    char *name;
    BfValues *values;
    BfFilter filter;    /* its own copy, which `describe` may have edited */
    GBytes *properties; /* as a kernel takes them */

    GPtrArray *inputs; /* the step that feeds each port */
    GArray *consumers; /* BfLink */
    BfFormat output;   /* for a sink, what it takes */
    BfStreamInfo info;
    BfRegion wanted;   /* sinks: what to store */
    BfLevels levels;   /* sinks */
    BfPacking packing; /* sinks */

    gboolean gathers;   /* takes one frame from each port in turn */
    GPtrArray *members; /* pixel steps: those that it computes, in order, itself last */
    BfStep *fused_into;
    BfStep *stager;     /* both ends of a staged edge: the one that stores */
    BfFrames *resident; /* sources: all their frames, if those are on a device already */
    gboolean on_device; /* where its output is */

    BfTask *task; /* the node's own, which lasts as long as the run */
    void *shared;
    BfAccount *account;
};

/* Takes over `values`. */
BfStep *bf_step_new(BfContext *context, int index, const char *name, BfValues *values);
void bf_step_free(BfStep *step);

/* Feeds `from` to the next free port of `to`. */
void bf_step_link(BfStep *from, BfStep *to);
/* Feeds `from` to a port in place of what fed it. */
void bf_step_relink(BfStep *from, BfStep *to, int port);

static inline BfStep *bf_step_input(const BfStep *step, int port)
{
    return step->inputs->pdata[port];
}

static inline int bf_step_ports(const BfStep *step)
{
    return (int)step->inputs->len;
}

static inline BfLink bf_step_consumer(const BfStep *step, guint i)
{
    return g_array_index(step->consumers, BfLink, i);
}

/* Whether it takes frames as they come. One that neither does so nor uses a device works on the host. */
static inline gboolean bf_step_takes_any(const BfStep *step)
{
    return (step->filter.kind == BF_STREAM || step->filter.kind == BF_SINK) && (step->filter.flags & BF_ANYWHERE);
}

/* A sink that accepts levels gets no packed form. */
static inline gboolean bf_step_wants_levels(const BfStep *step)
{
    return step->levels.sample != BF_F32;
}

/* All of a stream. */
BfRegion bf_whole(const BfFormat *format);
/* Frames of the format with the region's rows, from the region's first on. */
BfFrames bf_shape_of(const BfFormat *format, const BfRegion *region, gint64 count);

/* The step's numeric properties as an OpenCL struct named `type`, and the bytes of that struct. */
char *bf_properties_type(const BfStep *step, const char *type);
GBytes *bf_properties_value(const BfStep *step);

#define BF_FOR_STEPS(step, array)                                                                                      \
    for (BfStep **step##_at = (BfStep **)(array)->pdata, *(step);                                                      \
         step##_at && step##_at < (BfStep **)(array)->pdata + (array)->len && ((step) = *step##_at, 1); step##_at++)
