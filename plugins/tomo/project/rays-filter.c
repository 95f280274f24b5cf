#include "rays-filter.h"

void rays_filter_describe(BfTask *task, const Scene *scene)
{
    Rays *rays = bf_shared(task);

    rays_prepare(rays, task, scene);
    bf_self(task)->room = all_page_bytes(rays->image) + all_page_bytes(rays->data);
}

gsize rays_filter_memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const Rays *rays = bf_shared(task);
    return rays_memory(rays) + MAX(page_bytes(rays->image), page_bytes(rays->data));
}

void rays_filter_start(BfTask *task)
{
    RaysFilter *state = bf_state(task);
    gsize room = bf_room(task);

    state->rays = *(Rays *)bf_shared(task);
    rays_start(&state->rays, task, &room);
    pages_start(&state->image, task, state->rays.image, &room);
    pages_start(&state->data, task, state->rays.data, &room);
}
