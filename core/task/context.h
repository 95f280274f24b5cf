/* All that a task can reach of the run that it serves. It knows no plan and no lane. */
#pragma once

#include "compute/resources.h"
#include "compute/trace.h"
#include "crew.h"
#include "graph/graph.h"
#include "journal.h"

/* The memory that the run has. Its limits change only between stages. */
typedef struct {
    BfPool *host;     /* plain and pinned */
    BfPool **devices; /* by the GPU node's number */
    BfRoom stores;
    atomic_bool host_ran_out; /* then less device memory would not help */
    gsize slot_bytes;         /* of the blocks that sources and sinks use */
    gsize largest_pinned;     /* larger blocks are not worth pinning */
    double room_share;        /* of its `room` that each filter gets */
} BfLease;

/* Frames that a sink has from earlier runs. */
typedef struct {
    int sink; /* the step's index */
    gint64 first, end;
} BfStored;

/* Its place among the runs that make one output. */
typedef struct {
    BfShare share;
    const BfGraph *graph;
    GMutex lock;
    GHashTable *inputs; /* a stamp for each file, by its identity */
    GArray *stored;     /* BfStored */
    gboolean complete;
} BfSharing;

/* sharing.c */
gboolean bf_sharing_has_input(BfSharing *sharing, const char *path);

typedef struct {
    BfJournal journal;
    BfLease lease;
    BfSharing sharing;
    atomic_llong iteration;

    BfResources *resources;
    GPtrArray *gpus; /* NULL until a step needs one */
    GMutex opening;
    int threads;
    BfCrew *helpers; /* for loops */
    BfMemo *memo;    /* or NULL */
    BfTrace *trace;  /* or NULL */
} BfContext;

/* The graph must outlive it. */
void bf_context_init(BfContext *context, const BfGraph *graph, BfResources *resources);
/* Once all tasks are freed. */
void bf_context_clear(BfContext *context);

/* Before the first task runs. 0 means the cores. */
void bf_context_set_threads(BfContext *context, gint64 threads);
/* Opens the devices if they are not open yet. */
gboolean bf_context_open_devices(BfContext *context, GError **error);
/* Leaves the idle memory to other runs. */
void bf_context_give_back(BfContext *context);

static inline int bf_context_devices(const BfContext *context)
{
    return context->gpus ? (int)context->gpus->len : 0;
}

static inline BfGpu *bf_context_gpu(const BfContext *context, int number)
{
    return context->gpus->pdata[number];
}
