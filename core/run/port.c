/* The queue at a step's input. It is bounded: where a fan-out rejoins behind a stream filter, the
 * frames that must wait go to the staging store. */
#include "lane.h"

static void enqueue(BfPort *port, BfFrames *frames)
{
    bf_frames_push(&port->queue, bf_frames_ref(frames));
    port->bytes += (gint64)bf_frames_bytes(frames);
}

static gboolean has_spilled(const BfPort *port)
{
    return port->spill && port->spill_next < bf_store_length(port->spill);
}

static void push(BfActor *actor, BfPort *port, BfFrames *frames)
{
    /* A step with one input never waits for anything else, so its queue drains by itself. */
    const gboolean full = bf_step_ports(actor->step) > 1 && port->frames >= actor->duty->least &&
                          port->queue.length > 0 && port->bytes + (gint64)bf_frames_bytes(frames) > port->room;

    port->frames += frames->count;
    if (!full && !has_spilled(port)) {
        enqueue(port, frames);
        return;
    }
    if (!port->spill)
        port->spill = bf_store_new(actor->mover);
    port->spill_shift = frames->first - bf_store_length(port->spill);
    bf_store_add(actor->mover, port->spill, frames);
    bf_task_report(actor->mover);
}

/* Brings frames back from the store until the queue has `count`, or all. */
static void refill(BfActor *actor, BfPort *port, gint64 count)
{
    while (has_spilled(port) && !bf_lane_stopped(actor->lane) &&
           port->frames - (bf_store_length(port->spill) - port->spill_next) < count) {
        BfFrames *frames = bf_store_get(actor->mover, port->spill, port->spill_next, actor->duty->batch);
        if (!bf_task_report(actor->mover))
            return;
        port->spill_next += frames->count;
        frames->first += port->spill_shift;
        enqueue(port, frames);
        bf_task_call(actor->mover, NULL);
        bf_store_drop(port->spill, port->spill_next);
    }
}

gint64 bf_port_head(BfActor *actor, BfPort *port)
{
    refill(actor, port, 1);
    return port->queue.length ? ((BfFrames *)port->queue.head->data)->count : 0;
}

gint64 bf_port_alike(BfActor *actor, BfPort *port, gint64 count)
{
    gint64 alike = 0;

    refill(actor, port, count);
    for (const GList *link = port->queue.head; link && alike < count; link = link->next) {
        const BfFrames *frames = link->data;
        if (frames->depth != ((BfFrames *)port->queue.head->data)->depth)
            return alike;
        alike += frames->count;
    }
    return count;
}

static void forget_last(const BfActor *actor, BfPort *port)
{
    for (int i = 0; port->last && i <= actor->lane->n_devices; i++)
        g_clear_pointer(&port->last[i], bf_frames_unref);
}

/* Up to `count` frames of the first batch. */
static BfFrames *pop(BfActor *actor, BfPort *port, gint64 count)
{
    g_autoptr(BfFrames) head = bf_frames_pop(&port->queue);

    count = MIN(count, head->count);
    if (count < head->count)
        g_queue_push_head_link(&port->queue, &BF_BATCH(bf_frames_slice(head, count, head->count - count))->link);
    BfFrames *frames = bf_frames_slice(head, 0, count);
    port->frames -= count;
    port->bytes -= (gint64)bf_frames_bytes(frames);
    forget_last(actor, port);
    if (port->frames == 0 && bf_step_ports(actor->step) > 1) {
        if (!port->last)
            port->last = g_new0(BfFrames *, actor->lane->n_devices + 1);
        port->last[0] = bf_frames_slice(frames, count - 1, 1);
    }
    return frames;
}

static BfFrames *placed(BfActor *actor, BfFrames *frames, int slot)
{
    return slot < 0 ? bf_frames_ref(frames) : bf_upload(bf_actor_task(actor, slot), frames);
}

/* As many frames as lie together, up to `count`. */
static BfFrames *take_piece(BfActor *actor, BfPort *port, gint64 count, int slot)
{
    refill(actor, port, 1);
    if (port->queue.length > 0) {
        const gboolean is_last = port->ended && port->frames == 1 && bf_step_ports(actor->step) > 1;
        g_autoptr(BfFrames) frames = pop(actor, port, count);
        if (!is_last)
            return placed(actor, frames, slot);
    }
    if (!port->last || !port->last[0])
        return NULL;
    if (!port->last[slot + 1])
        port->last[slot + 1] = placed(actor, port->last[0], slot);
    return bf_frames_repeat(port->last[slot + 1], count);
}

/* The queue has that many, all on the host. */
static BfFrames *take_joined(BfActor *actor, BfPort *port, gint64 count, BfTask *task)
{
    GQueue batches = G_QUEUE_INIT;

    while (count > 0) {
        BfFrames *frames = pop(actor, port, count);
        count -= frames->count;
        bf_frames_push(&batches, frames);
    }
    BfFrames *joined = bf_upload_joined(task, &batches);
    bf_frames_drop_all(&batches);
    return joined;
}

BfFrames *bf_port_take(BfActor *actor, BfPort *port, gint64 count, int slot)
{
    BfTask *task = bf_actor_task(actor, MAX(slot, 0));

    if (actor->duty->joins)
        return take_joined(actor, port, count, task);
    g_autoptr(BfFrames) piece = take_piece(actor, port, count, slot);

    if (!piece || piece->count == count)
        return g_steal_pointer(&piece);

    BfFrames shape = *piece;
    shape.count = count;
    shape.sample = BF_F32;
    BfFrames *all = bf_allocate(task, &shape, slot < 0 ? NULL : task->gpu);
    for (gint64 filled = 0; piece;) {
        g_autoptr(BfFrames) moving = slot < 0 ? bf_download(task, piece) : bf_frames_ref(piece);
        g_autoptr(BfFrames) here = bf_arrive(task, moving, FALSE);
        bf_copy(task, all, filled * all->depth, here);
        bf_frames_pass_metadata(all, filled, here);
        filled += piece->count;
        bf_frames_unref(piece);
        piece = filled < count ? take_piece(actor, port, count - filled, slot) : NULL;
    }
    return all;
}

void bf_port_clear(BfActor *actor, BfPort *port)
{
    bf_frames_drop_all(&port->queue);
    forget_last(actor, port);
    g_free(port->last);
    *port = (BfPort){0};
}

void bf_actor_deliver(BfActor *actor, BfFrames *frames)
{
    g_autoptr(BfFrames) uploaded = NULL;

    for (guint i = 0; i < actor->step->consumers->len && !bf_lane_stopped(actor->lane); i++) {
        const BfLink link = bf_step_consumer(actor->step, i);
        BfActor *consumer = actor->lane->actors[link.step->index];
        BfPort *port = &consumer->ports[link.port];
        const BfRegion *wanted = &consumer->duty->inputs[link.port];
        const gint64 first = MAX(frames->first, wanted->first), end = MIN(frames->first + frames->count, wanted->end);
        BfFrames *whole = frames;
        int slot = 0;

        if (port->ended || first >= end)
            continue;
        /* Uploading now frees the pinned block early, and once for all consumers. */
        if (bf_filter_uses_device(&link.step->filter) && !bf_frames_gpu(frames) && !consumer->duty->joins) {
            if (link.step->filter.kind != BF_STREAM)
                slot = bf_lane_slot_for(actor->lane, uploaded ? uploaded : frames);
            whole = uploaded = uploaded ? uploaded : bf_upload(bf_actor_task(actor, slot), frames);
        }
        BfTask *task = bf_actor_task(actor, slot);
        g_autoptr(BfFrames) some = bf_frames_slice(whole, first - frames->first, end - first);
        g_autoptr(BfFrames) cropped = bf_crop_rows(task, some, wanted);
        if (bf_task_report(task))
            push(consumer, port, cropped);
        port->ended = end == wanted->end;
    }
}

void bf_actor_end(BfActor *actor)
{
    actor->ended = TRUE;
    for (guint i = 0; i < actor->step->consumers->len; i++) {
        const BfLink link = bf_step_consumer(actor->step, i);
        actor->lane->actors[link.step->index]->ports[link.port].ended = TRUE;
    }
}
