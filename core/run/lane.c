#include "lane.h"

static int copies_of(const BfLane *lane)
{
    return MAX(lane->n_devices, 1);
}

BfLane *bf_lane_new(BfExecution *execution, const BfStage *stage, int first, int count)
{
    BfLane *lane = g_new(BfLane, 1);

    *lane = (BfLane){.execution = execution,
                     .context = stage->plan->context,
                     .stage = stage,
                     .devices = g_new0(BfPace, count),
                     .n_devices = count,
                     .actors = g_new0(BfActor *, stage->plan->steps->len)};
    for (int i = 0; i < count; i++)
        lane->devices[i].gpu = bf_context_gpu(lane->context, first + i);
    BF_FOR_STEPS (step, stage->steps) {
        BfActor *actor = lane->actors[step->index] = g_new(BfActor, 1);
        *actor = (BfActor){.lane = lane,
                           .step = step,
                           .flow = &execution->flows[step->index],
                           .tasks = g_new0(BfTask *, copies_of(lane)),
                           .ports = g_new0(BfPort, bf_step_ports(step))};
    }
    return lane;
}

static void advance(BfActor *actor)
{
    const gint64 began = g_get_monotonic_time();
    const gboolean on_device = bf_filter_uses_device(&actor->step->filter);

    /* One emitted batch at a time, so that the steps below take each before the next comes. */
    if (actor->outlet.emitted.length == 0) {
        bf_filter_advance(actor);
        BfFrames *latest = g_queue_peek_tail(&actor->outlet.emitted);
        if (on_device && !actor->ended && !bf_lane_stopped(actor->lane))
            bf_actor_keep_pace(actor,
                               latest && bf_frames_gpu(latest) ? bf_frames_gpu(latest) : bf_lane_gpu(actor->lane, 0));
        bf_trace_host(actor->lane->context->trace, "step", actor->step->name, began);
    }
    g_autoptr(BfFrames) frames = bf_frames_pop(&actor->outlet.emitted);
    if (frames)
        bf_actor_deliver(actor, frames);
}

static gboolean can_advance(const BfActor *actor)
{
    return !actor->ended && actor->step->filter.kind != BF_SOURCE &&
           (actor->outlet.emitted.length > 0 || bf_filter_waits_for(actor) < 0);
}

/* The last step that can advance, which keeps the queues short. If none can, the source that the
 * last unfinished step waits for. NULL at the end. */
static BfActor *next_actor(const BfLane *lane)
{
    BfActor *waiting = NULL;

    for (guint i = lane->stage->steps->len; i-- > 0;) {
        BfActor *actor = lane->actors[((BfStep *)lane->stage->steps->pdata[i])->index];
        if (can_advance(actor))
            return actor;
        if (!waiting && !actor->ended)
            waiting = actor;
    }
    while (waiting && waiting->step->filter.kind != BF_SOURCE)
        waiting = lane->actors[bf_step_input(waiting->step, bf_filter_waits_for(waiting))->index];
    return waiting;
}

static void begin_part(BfActor *actor, const BfDuties *duties)
{
    const BfStep *step = actor->step;
    const BfDuty *duty = actor->duty = &duties->of[step->index];
    gboolean idle = bf_region_is_empty(&duty->region);

    actor->mover = bf_task_new(actor->step, &actor->outlet, bf_lane_gpu(actor->lane, 0));
    actor->outlet = (BfOutlet){&duty->region, duty->emits, duty->region.first, G_QUEUE_INIT};
    actor->requested = duty->region.first;
    actor->flushed = actor->emitting = FALSE;
    actor->turn = 0;
    for (int i = 0; i < bf_step_ports(step); i++) {
        const BfStep *producer = bf_step_input(step, i);
        BfPort *port = &actor->ports[i];
        port->ended = bf_region_is_empty(&duty->inputs[i]);
        port->room = BF_QUEUED_BATCHES * duties->of[producer->index].emits *
                     bf_region_frame_bytes(producer, &duty->inputs[i], BF_F32);
        idle &= port->ended;
    }
    actor->ended = idle;
}

static void end_part(BfActor *actor)
{
    if (actor->step->filter.kind == BF_SOURCE)
        bf_io_drain(actor);
    bf_frames_drop_all(&actor->outlet.emitted);
    for (int i = 0; i < bf_step_ports(actor->step); i++)
        bf_port_clear(actor, &actor->ports[i]);
    g_clear_pointer(&actor->mover, bf_task_free);
    if (actor->step->filter.kind == BF_STREAM && actor->tasks[0]) {
        bf_task_read_counters(actor->tasks[0]);
        bf_task_report(actor->tasks[0]);
        g_clear_pointer(&actor->tasks[0], bf_task_free);
    }
}

void bf_lane_run(BfLane *lane, BfDuties *duties)
{
    bf_duties_size(duties, lane->stage, &lane->stage->sizes);
    BF_FOR_STEPS (step, lane->stage->steps)
        begin_part(lane->actors[step->index], duties);
    for (BfActor *actor; !bf_lane_stopped(lane) && (actor = next_actor(lane));) {
        if (actor->step->filter.kind == BF_SOURCE)
            bf_source_advance(actor);
        else
            advance(actor);
    }
    BF_FOR_STEPS (step, lane->stage->steps) {
        if (step->filter.kind == BF_SINK && bf_sink_must_finish(lane->stage, duties, step))
            bf_io_drain(lane->actors[step->index]);
        end_part(lane->actors[step->index]);
    }
}

void bf_lane_free(BfLane *lane)
{
    BF_FOR_STEPS (step, lane->stage->steps) {
        BfActor *actor = lane->actors[step->index];
        bf_io_finish(actor);
        for (int slot = 0; slot < copies_of(lane); slot++) {
            if (actor->tasks[slot] && !bf_lane_stopped(lane)) {
                bf_task_read_counters(actor->tasks[slot]);
                bf_task_report(actor->tasks[slot]);
            }
            g_clear_pointer(&actor->tasks[slot], bf_task_free);
        }
        g_free(actor->tasks);
        g_free(actor->ports);
        g_free(actor);
    }
    for (int slot = 0; slot < lane->n_devices; slot++) {
        BfPace *pace = &lane->devices[slot];
        cl_event mark = bf_gpu_mark(pace->gpu);
        GError *error = NULL;
        if (!bf_event_finish(&mark, &error))
            bf_journal_fail(&lane->context->journal, error);
        while (pace->marks_ended != pace->marks_made)
            clReleaseEvent(pace->marks[pace->marks_ended++ % BF_MOST_MARKS]);
    }
    g_free(lane->devices);
    g_free(lane->actors);
    g_free(lane);
}
