/* What the two filters of rays.h share. Each takes its whole stream, projects it, and then emits the result. */
#pragma once

#include "rays.h"

/* Their bf_state(). */
typedef struct {
    Rays rays;
    Pages image, data;
    gint64 received, emitted;
    gboolean complete;
} RaysFilter;

void rays_filter_describe(BfTask *task, const Scene *scene);
gsize rays_filter_memory(BfTask *task, const BfRegion *region, gint64 batch);
void rays_filter_start(BfTask *task);

#define RAYS_FILTER                                                                                                    \
    .kind = BF_STREAM, .shared_size = sizeof(Rays), .state_size = sizeof(RaysFilter), .memory = rays_filter_memory,    \
    .start = rays_filter_start
