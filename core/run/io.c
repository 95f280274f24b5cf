/* Sources and sinks run on threads of their own, a batch a job, several batches ahead or behind. */
#include "lane.h"

/* An actor uses its jobs again and again. */
typedef struct {
    BfWork work;
    GList link; /* among the actor's reads or its idle jobs */
    BfActor *actor;
    BfTask *task;
    BfFrames shape; /* of a read */
    BfFrames *frames;
    cl_event computed; /* of frames that are still on their device */
    gboolean is_raw;   /* the sink takes the samples as they are */
    gboolean done;     /* under the flow's lock */
} Job;

static gboolean in_turn(const BfActor *actor)
{
    return (actor->step->filter.flags & BF_IN_TURN) != 0;
}

GPtrArray *bf_io_open(BfExecution *execution)
{
    const int threads = execution->plan->context->threads;
    GPtrArray *crews = g_ptr_array_new_with_free_func((GDestroyNotify)bf_crew_free);

    g_ptr_array_add(crews, bf_crew_new("bf-read", threads));
    g_ptr_array_add(crews, bf_crew_new("bf-write", threads));
    BF_FOR_STEPS (step, execution->plan->order) {
        BfFlow *flow = &execution->flows[step->index];
        if (step->filter.kind >= BF_SOURCE && (step->filter.flags & BF_IN_TURN))
            g_ptr_array_add(crews, flow->crew = bf_crew_new("bf-in-turn", 1));
        else
            flow->crew = crews->pdata[step->filter.kind == BF_SINK];
    }
    return crews;
}

/* With the flow's lock held: waits a short while at most, as a signal handler cannot wake us. FALSE once
 * the run has stopped. */
static gboolean wait_for_change(BfActor *actor)
{
    if (!bf_lane_stopped(actor->lane))
        g_cond_wait_until(&actor->flow->changed, &actor->flow->lock, g_get_monotonic_time() + G_USEC_PER_SEC / 20);
    return !bf_lane_stopped(actor->lane);
}

static Job *begin_job(BfActor *actor, void (*func)(BfWork *work), BfGpu *gpu)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&actor->flow->lock);
    const GList *idle = g_queue_pop_head_link(&actor->idle_jobs);
    Job *job = idle ? idle->data : g_new(Job, 1);
    BfTask *task = idle ? job->task : bf_task_new(actor->step, NULL, gpu);

    bf_task_reset(task, gpu);
    task->muted = actor->lane->estimating;
    *job = (Job){.work.func = func, .link.data = job, .actor = actor, .task = task};
    actor->in_flight++;
    return job;
}

static void end_job(Job *job, gint64 frames)
{
    BfActor *actor = job->actor;

    bf_task_report(job->task);
    bf_task_reset(job->task, job->task->gpu);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&actor->flow->lock);
    job->done = TRUE;
    if (actor->step->filter.kind == BF_SINK)
        g_queue_push_tail_link(&actor->idle_jobs, &job->link);
    if (!actor->lane->estimating)
        actor->flow->done += frames;
    actor->in_flight--;
    g_cond_broadcast(&actor->flow->changed);
}

/* A job that has no thread still ends, as one that has failed. */
static void submit(Job *job)
{
    if (job->task->error || !bf_crew_submit(job->actor->flow->crew, &job->work, &job->task->error))
        job->work.func(&job->work);
}

static void read_batch(BfWork *work)
{
    Job *job = (Job *)work;
    BfTask *task = job->task;
    const BfStep *step = task->step;
    const gboolean stamped = job->actor->lane->execution->timestamps && !step->stager;
    const gint64 began = g_get_monotonic_time();

    task->position = job->shape.first + job->shape.count - 1;
    if (!bf_failed(task)) {
        job->frames = task->out = bf_allocate(task, &job->shape, NULL);
        bf_task_call(task, step->filter.process);
        for (gint64 i = 0; stamped && i < job->frames->count; i++)
            bf_add_metadata(job->frames, i, g_variant_new_parsed("{'ts': <%x>}", g_get_real_time()));
    }
    bf_trace_host(step->context->trace, "read", step->name, began);
    end_job(job, job->frames ? job->frames->count : 0);
}

static void write_batch(BfWork *work)
{
    Job *job = (Job *)work;
    BfTask *task = job->task;
    const BfStep *step = task->step;
    bf_event_finish(&job->computed, bf_task_error(task));
    BfFrames *frames = bf_task_own(task, bf_arrive(task, job->frames, job->is_raw));
    const gint64 began = g_get_monotonic_time(), count = frames->count;

    g_clear_pointer(&job->frames, bf_frames_unref);
    task->in = &frames;
    task->position = frames->first + count - 1;
    if (!bf_failed(task))
        bf_task_call(task, step->filter.process);
    bf_trace_host(step->context->trace, "write", step->name, began);
    end_job(job, bf_failed(task) ? 0 : count);
}

/* Whether a device takes the step's frames, so that they are worth pinning. */
static gboolean feeds_device(const BfStep *step)
{
    for (guint i = 0; i < step->consumers->len; i++) {
        const BfStep *consumer = bf_step_consumer(step, i).step;
        if (bf_filter_uses_device(&consumer->filter) || (bf_step_takes_any(consumer) && feeds_device(consumer)))
            return TRUE;
    }
    return FALSE;
}

/* An in-turn source may return fewer frames than asked, so only one of its batches is ever ahead. */
static void read_ahead(BfActor *actor)
{
    BfLane *lane = actor->lane;
    const BfStep *step = actor->step;
    const BfDuty *duty = actor->duty;
    const guint depth = in_turn(actor) ? 1 : duty->in_flight;

    while (actor->reads.length < depth && actor->requested < duty->region.end) {
        BfGpu *gpu =
            lane->n_devices && feeds_device(step) ? lane->devices[lane->rotation++ % lane->n_devices].gpu : NULL;
        Job *job = begin_job(actor, read_batch, gpu);
        job->shape = bf_shape_of(&step->output, &duty->region, MIN(duty->batch, duty->region.end - actor->requested));
        job->shape.first = actor->requested;
        actor->requested += job->shape.count;
        g_queue_push_tail_link(&actor->reads, &job->link);
        submit(job);
    }
}

/* The frames of the oldest read, which has ended; NULL if it failed. */
static BfFrames *collect_read(BfActor *actor)
{
    Job *job = g_queue_pop_head_link(&actor->reads)->data;

    g_queue_push_tail_link(&actor->idle_jobs, &job->link);
    return g_steal_pointer(&job->frames);
}

static BfFrames *next_read(BfActor *actor)
{
    read_ahead(actor);
    const Job *job = g_queue_peek_head(&actor->reads);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&actor->flow->lock);

    while (!job->done && wait_for_change(actor))
        ;
    return bf_lane_stopped(actor->lane) ? NULL : collect_read(actor);
}

static BfFrames *next_resident(BfActor *actor)
{
    const BfDuty *duty = actor->duty;
    const gint64 count = MIN(duty->batch, duty->region.end - actor->outlet.next);
    g_autoptr(BfFrames) whole = bf_frames_slice(actor->step->resident, actor->outlet.next, count);
    g_autoptr(BfFrames) frames = bf_crop_rows(actor->mover, whole, &duty->region);

    actor->requested = duty->region.end;
    actor->flow->done += actor->lane->estimating ? 0 : count;
    return bf_task_report(actor->mover) ? g_steal_pointer(&frames) : NULL;
}

void bf_source_advance(BfActor *actor)
{
    const BfStep *step = actor->step;
    g_autoptr(BfFrames) frames = step->resident ? next_resident(actor) : next_read(actor);

    if (!frames)
        return;
    actor->outlet.next += frames->count;
    if (in_turn(actor))
        actor->requested = actor->outlet.next;
    if (frames->count > 0) {
        read_ahead(actor);
        bf_actor_deliver(actor, frames);
    } else if (step->output.length != BF_UNKNOWN) {
        bf_fail(actor->mover, BF_ERROR_INPUT, "the stream ended after %ld of %ld frames", actor->outlet.next,
                step->output.length);
        bf_task_report(actor->mover);
    }
    if (frames->count == 0 || actor->outlet.next == actor->duty->region.end)
        bf_actor_end(actor);
}

/* Waits for room among the writers and, at an in-turn sink, for the parts before this one. */
static gboolean wait_to_write(BfActor *actor, gint64 first)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&actor->flow->lock);

    while ((actor->in_flight >= actor->duty->in_flight || (in_turn(actor) && actor->flow->turn != first)) &&
           wait_for_change(actor))
        ;
    return !bf_lane_stopped(actor->lane);
}

static void write_later(BfActor *actor, BfFrames *given)
{
    const BfSizes *sizes = &actor->lane->stage->sizes;
    const gboolean wanted = bf_frames_gpu(given) && bf_sink_converted_bytes(actor->step, actor->duty, sizes) > 0;
    BfTask *task = bf_actor_task(actor, wanted ? bf_lane_slot_for(actor->lane, given) : 0);
    /* A stack's frames, or an application's, may be on a device that is not the lane's. */
    const gboolean converts = wanted && task->gpu == bf_frames_gpu(given);
    g_autoptr(BfFrames) frames = converts ? bf_convert(task, given) : bf_frames_ref(given);
    Job *job = begin_job(actor, write_batch, NULL);

    job->task->in_is_packed = converts && !bf_step_wants_levels(actor->step);
    job->is_raw = converts || (actor->step->filter.flags & BF_RAW_SAMPLES);
    if (bf_frames_gpu(frames) && bf_sink_takes_pieces(actor->step, actor->duty, sizes)) {
        job->frames = bf_frames_ref(frames);
        job->computed = bf_gpu_mark(bf_frames_gpu(frames));
    } else {
        job->frames = bf_download(task, frames);
    }
    job->task->error = g_steal_pointer(&task->error);
    submit(job);
}

void bf_sink_submit(BfActor *actor, BfFrames *frames)
{
    BfTask *task = bf_actor_task(actor, 0);

    if (!wait_to_write(actor, frames->first) || task->error)
        return;
    if (bf_step_takes_any(actor->step)) {
        bf_task_invoke(task, actor->step->filter.process);
        actor->flow->done += frames->count;
    } else {
        write_later(actor, frames);
    }
    if (in_turn(actor)) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&actor->flow->lock);
        actor->flow->turn += frames->count;
        g_cond_broadcast(&actor->flow->changed);
    }
}

void bf_io_drain(BfActor *actor)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&actor->flow->lock);

    while (actor->in_flight > 0)
        g_cond_wait(&actor->flow->changed, &actor->flow->lock);
    while (actor->reads.length > 0) {
        BfFrames *frames = collect_read(actor);
        g_clear_pointer(&frames, bf_frames_unref);
    }
}

void bf_io_finish(BfActor *actor)
{
    bf_io_drain(actor);
    while (actor->idle_jobs.length > 0) {
        Job *job = g_queue_pop_head_link(&actor->idle_jobs)->data;
        bf_task_free(job->task);
        g_free(job);
    }
}
