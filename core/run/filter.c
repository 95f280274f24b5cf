/* One advance of a step that has inputs: take a batch from each port, and call the filter. */
#include "lane.h"

static gboolean is_stream(const BfActor *actor)
{
    return actor->step->filter.kind == BF_STREAM;
}

/* The port whose turn it is, passing over those that have run dry; -1 if all have. */
static int gather_port(const BfActor *actor)
{
    const int ports = bf_step_ports(actor->step);
    for (int i = 0; i < ports; i++) {
        const BfPort *port = &actor->ports[(actor->turn + i) % ports];
        if (port->frames > 0 || !port->ended)
            return (actor->turn + i) % ports;
    }
    return -1;
}

int bf_filter_waits_for(const BfActor *actor)
{
    if (actor->emitting || actor->flushed)
        return -1;
    if (actor->step->gathers) {
        const int port = gather_port(actor);
        return port >= 0 && actor->ports[port].frames == 0 ? port : -1;
    }
    for (int port = 0; port < bf_step_ports(actor->step); port++)
        if (!actor->ports[port].ended && actor->ports[port].frames < actor->duty->least)
            return port;
    return -1;
}

static void advance_gather(BfActor *actor)
{
    const int port = gather_port(actor);

    if (port < 0) {
        bf_actor_end(actor);
        return;
    }
    g_autoptr(BfFrames) frame = bf_port_take(actor, &actor->ports[port], 1, -1);
    actor->turn = port + 1;
    if (!frame)
        return;
    /* Inputs may differ in their sample type, which the edge then does not keep. */
    BfTask *task = bf_actor_task(actor, 0);
    g_autoptr(BfFrames) plain = bf_arrive(task, frame, frame->sample == actor->step->output.sample);
    plain->first = actor->outlet.next++;
    if (bf_task_report(task))
        bf_actor_deliver(actor, plain);
}

/* The frames to take now; 0 when every input has ended. */
static gint64 next_count(BfActor *actor)
{
    const BfDuty *duty = actor->duty;
    const int ports = bf_step_ports(actor->step);
    gint64 together = duty->batch, longest = 0;

    for (int i = 0; i < ports; i++) {
        BfPort *port = &actor->ports[i];
        longest = MAX(longest, port->frames);
        /* One that is down to its last frame repeats it for as long as the others go on. */
        if (!port->ended || port->frames > 1) {
            const gint64 head = bf_port_head(actor, port);
            together = MIN(together, head);
        }
    }
    gint64 count = MIN(MAX(together - together % duty->least, duty->least), longest);
    for (int i = 0; i < ports && count > together; i++)
        count = bf_port_alike(actor, &actor->ports[i], count);
    return count;
}

/* Frame filters follow their frames to a device; the first input that moves on decides. */
static int choose_slot(BfActor *actor)
{
    if (!bf_filter_uses_device(&actor->step->filter))
        return -1;
    for (int i = 0; !is_stream(actor) && i < bf_step_ports(actor->step); i++) {
        const BfPort *port = &actor->ports[i];
        if (port->queue.length > 0 && (!port->ended || port->frames > 1 || bf_step_ports(actor->step) == 1))
            return bf_lane_slot_for(actor->lane, port->queue.head->data);
    }
    return 0;
}

static gboolean take_inputs(BfActor *actor, BfTask *task, BfFrames **in, gint64 count, int slot)
{
    const BfStep *step = actor->step;

    for (int port = 0; port < bf_step_ports(step) && !task->error; port++) {
        BfFrames *frames = bf_port_take(actor, &actor->ports[port], count, slot);
        if (!frames) {
            bf_fail(task, BF_ERROR_INPUT, "its input %d, from '%s', has no frames", port,
                    bf_step_input(step, port)->name);
            break;
        }
        in[port] = bf_task_own(task, frames);
        if (step->filter.kind <= BF_FRAME && frames->depth != in[0]->depth &&
            bf_input(task, port)->depth == bf_input(task, 0)->depth)
            bf_fail(task, BF_ERROR_INPUT, "its inputs differ in size: a volume of %ld planes meets one of %ld",
                    in[0]->depth, frames->depth);
        if (slot < 0 && step->filter.kind != BF_SINK && !bf_step_takes_any(step))
            in[port] = bf_on_host(task, frames);
        task->position = MAX(task->position, frames->first + count - 1);
    }
    task->in = in;
    return !task->error;
}

static void process_piece(BfTask *helper, gint64 piece, void *pieces)
{
    const gint64 count = helper->out->count, granule = MAX(helper->step->filter.granule, 1);
    const gint64 each = ((count - 1) / *(gint64 *)pieces / granule + 1) * granule;
    const gint64 start = MIN(piece * each, count), length = MIN(each, count - start);
    BfFrames *in[BF_MOST_PORTS], *whole = helper->out;

    if (length == 0)
        return;
    for (int port = 0; port < bf_inputs(helper); port++)
        in[port] = bf_slice(helper, helper->in[port], start, length);
    helper->in = in;
    helper->out = bf_slice(helper, whole, start, length);
    helper->position = helper->out->first + length - 1;
    helper->step->filter.process(helper);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&helper->step->account->lock);
    bf_frames_pass_metadata(whole, start, helper->out);
    helper->in = NULL;
}

static void estimate(BfTask *task)
{
    BfFrames **batch = task->in, *first[BF_MOST_PORTS];

    for (int port = 0; port < bf_inputs(task); port++)
        first[port] = bf_slice(task, batch[port], 0, 1);
    const gboolean muted = task->muted;
    task->in = first;
    task->muted = FALSE;
    bf_task_invoke(task, task->step->filter.estimate);
    task->muted = muted;
    task->in = batch;
}

static void process_frames(BfActor *actor, BfTask *task, gint64 count)
{
    BfStep *step = actor->step;
    const BfFilter *filter = &step->filter;
    BfFrames shape = bf_shape_of(&step->output, &actor->duty->region, count);

    shape.first = actor->outlet.next;
    if (step->output.depth == bf_input(task, 0)->depth)
        shape.depth = task->in[0]->depth;
    if (filter->estimate && !actor->flow->estimated) {
        estimate(task);
        actor->flow->estimated = TRUE;
    }
    g_autoptr(BfFrames) out = task->out = bf_allocate(task, &shape, bf_filter_uses_device(filter) ? task->gpu : NULL);

    /* A host filter without state can spread a large batch over the cores. */
    gint64 pieces = MIN(MIN(step->context->threads, count), (gint64)bf_frames_bytes(out) >> 18);
    if (!task->error && !bf_filter_uses_device(filter) && !filter->state_size && !step->output.missing_planes &&
        pieces > 1)
        bf_for_each(task, pieces, process_piece, &pieces);
    else
        bf_task_invoke(task, filter->process ? filter->process : bf_launch_own_kernel);

    /* What the filter set itself wins over what it inherits. */
    g_autoptr(BfFrames) own = BF_BATCH(out)->metadata ? bf_frames_slice(out, 0, count) : NULL;
    for (int port = 0; port < bf_inputs(task); port++)
        bf_frames_pass_metadata(out, 0, task->in[port]);
    if (own)
        bf_frames_pass_metadata(out, 0, own);
    actor->outlet.next += count;
    bf_frames_push(&actor->outlet.emitted, g_steal_pointer(&out));
    task->out = NULL;
}

static void take_and_process(BfActor *actor, BfTask *task, gint64 count, int slot)
{
    BfStep *step = actor->step;
    BfFrames *in[BF_MOST_PORTS] = {0};

    if (!take_inputs(actor, task, in, count, slot)) {
        task->in = NULL;
        return;
    }
    if (step->filter.kind <= BF_FRAME) {
        process_frames(actor, task, count);
    } else if (step->filter.kind == BF_SINK) {
        bf_sink_submit(actor, in[0]);
    } else {
        bf_task_invoke(task, step->filter.process);
        actor->emitting = step->filter.emit != NULL;
    }
    task->in = NULL;
}

static void finish(BfActor *actor, BfTask *task)
{
    const BfDuty *duty = actor->duty;

    if (is_stream(actor) && actor->step->output.length != BF_UNKNOWN && actor->outlet.next < duty->region.end)
        bf_fail(task, BF_ERROR_FAILED, "its filter ended after %ld of the %ld frames that it described",
                actor->outlet.next, duty->region.end);
    else
        bf_actor_end(actor);
}

void bf_filter_advance(BfActor *actor)
{
    const BfFilter *filter = &actor->step->filter;

    if (actor->step->gathers) {
        advance_gather(actor);
        return;
    }
    const gint64 count = actor->emitting || actor->flushed ? 0 : next_count(actor);
    const int slot = choose_slot(actor);
    BfTask *task = bf_actor_task(actor, MAX(slot, 0));

    if (bf_failed(task)) {
        /* Its start, or the store of one of its ports. */
    } else if (actor->emitting) {
        bf_task_invoke(task, filter->emit);
        actor->emitting = actor->outlet.emitted.length > 0;
    } else if (count > 0) {
        take_and_process(actor, task, count, slot);
    } else if (is_stream(actor) && !actor->flushed) {
        bf_task_call(task, filter->flush);
        actor->flushed = TRUE;
        actor->emitting = filter->emit != NULL;
    } else {
        finish(actor, task);
    }
    bf_task_call(task, NULL);
    bf_task_report(task);
}
