/* A GPU node: one device with its own context, unless that was adopted, and its own queues and caches. All queues are
 * in order. */
#pragma once

#include "devices.h"

#include <beamflow-plugin.h>

typedef struct BfPool BfPool;

typedef struct {
    BfDevice public; /* its queue is the compute queue */
    const BfDeviceInfo *info;
    int number; /* among the selected devices */
    cl_command_queue upload, download;
    gboolean profiling;
    BfPool *spare_device, *spare_pinned; /* blocks that no run has */

    GMutex lock;
    GHashTable *programs; /* by cache key */
    GHashTable *building; /* the keys of those that are on their way */
    GCond built;
    GPtrArray *ffts;
    int compiled; /* programs that were in neither cache */
} BfGpu;

/* An event that ends after all that the compute queue holds now; NULL if the device has failed. */
static inline cl_event bf_gpu_mark(BfGpu *gpu)
{
    cl_event event = NULL;
    clEnqueueMarkerWithWaitList(gpu->public.queue, 0, NULL, &event);
    clFlush(gpu->public.queue);
    return event;
}
