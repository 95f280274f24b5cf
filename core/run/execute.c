/* Runs the planned stages: lanes take the parts, and the calling thread reports. */
#include "lane.h"
#include "plan/internal.h"
#include "text.h"

/* Host batches up to this size are always worth pinning. */
enum { WORTH_PINNING = 128 << 20 };

BfExecution *bf_execution_new(const BfPlan *plan, gboolean timestamps)
{
    BfExecution *execution = g_new(BfExecution, 1);

    *execution = (BfExecution){.plan = plan,
                               .timestamps = timestamps,
                               .stages = g_ptr_array_new(),
                               .retries = g_ptr_array_new_with_free_func((GDestroyNotify)bf_stage_free),
                               .flows = g_new0(BfFlow, plan->steps->len),
                               .work = g_new0(BfDeviceWork, bf_context_devices(plan->context))};
    g_ptr_array_extend(execution->stages, plan->stages, NULL, NULL);
    for (guint i = 0; i < plan->steps->len; i++) {
        g_mutex_init(&execution->flows[i].lock);
        g_cond_init(&execution->flows[i].changed);
    }
    return execution;
}

void bf_execution_free(BfExecution *execution)
{
    for (guint i = 0; i < execution->plan->steps->len; i++) {
        g_mutex_clear(&execution->flows[i].lock);
        g_cond_clear(&execution->flows[i].changed);
    }
    g_ptr_array_unref(execution->stages);
    g_ptr_array_unref(execution->retries);
    g_free(execution->flows);
    g_free(execution->work);
    g_free(execution);
}

static gboolean stopped(const BfPlan *plan)
{
    return bf_journal_stopped(&plan->context->journal);
}

static int devices_of(const BfStage *stage)
{
    BF_FOR_STEPS (step, stage->steps)
        if (bf_filter_uses_device(&step->filter))
            return bf_context_devices(stage->plan->context);
    return 0;
}

typedef struct {
    BfExecution *execution;
    const BfStage *stage;
    atomic_int next_lane;
    atomic_uint next_part;
} Shift;

/* With one part, its lane spreads batches over all devices. Else each lane has one device, and
 * takes the next part when it is free. */
static void *run_lane(void *data)
{
    Shift *shift = data;
    const BfStage *stage = shift->stage;
    const int number = shift->next_lane++, devices = devices_of(stage);
    const gboolean whole = stage->parts->len == 1;
    BfLane *lane = bf_lane_new(shift->execution, stage, whole || !devices ? 0 : number % devices,
                               whole ? devices : MIN(devices, 1));

    for (guint part = (guint)number; part < stage->parts->len && !stopped(stage->plan); part = shift->next_part++) {
        g_autoptr(BfDuties) duties = bf_duties_for_part(stage, bf_stage_part(stage, part));
        const gint64 began = g_get_monotonic_time();
        bf_lane_run(lane, duties);
        bf_trace_host(lane->context->trace, "part", "part", began);
        if (devices)
            shift->execution->work[lane->devices[0].gpu->number].parts++;
    }
    bf_lane_free(lane);
    return NULL;
}

/* Every part must use the same estimate, so frame 0 is made first, for that alone. */
static void estimate_first(BfExecution *execution, const BfStage *stage)
{
    BF_FOR_STEPS (step, stage->steps) {
        if (!step->filter.estimate || execution->flows[step->index].estimated || stage->parts->len == 1 ||
            stopped(stage->plan))
            continue;
        g_autoptr(BfDuties) duties = bf_duties_for_estimate(stage, step);
        BfLane *lane = bf_lane_new(execution, stage, 0, MIN(devices_of(stage), 1));
        lane->estimating = TRUE;
        bf_lane_run(lane, duties);
        bf_lane_free(lane);
    }
}

static void lease_memory(const BfStage *stage)
{
    const BfPlan *plan = stage->plan;
    BfLease *lease = &plan->context->lease;
    gint64 moving = 0;

    for (guint i = 0; i < plan->stages->len; i++)
        moving = MAX(moving, ((BfStage *)plan->stages->pdata[i])->sizes.host_bytes);
    /* Where there is room, idle blocks may stay rather than be pinned again. Stores get the rest. */
    moving += MIN(moving, (plan->host_budget - moving) / 8);
    bf_pool_set_limit(lease->host, moving);
    lease->stores.limit = plan->host_budget - moving;
    for (int i = 0; i < bf_context_devices(plan->context); i++)
        bf_pool_set_limit(lease->devices[i], stage->device_budget);
    lease->room_share = stage->sizes.room_share;
    lease->slot_bytes = stage->sizes.slot_bytes;
    lease->largest_pinned = MAX(stage->sizes.batch_bytes, WORTH_PINNING);
}

static void run_stage(BfExecution *execution, const BfStage *stage)
{
    const int lanes = MIN(stage->sizes.lanes * MAX(devices_of(stage), 1), (int)stage->parts->len);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    Shift shift = {execution, stage, 0, lanes};
    GError *error = NULL;

    lease_memory(stage);
    BF_FOR_STEPS (step, stage->steps) {
        BfFlow *flow = &execution->flows[step->index];
        flow->done = 0;
        flow->turn = step->wanted.first;
        flow->estimated = FALSE;
    }
    estimate_first(execution, stage);
    for (int i = 1; i < lanes && !error; i++)
        g_ptr_array_add(others, bf_thread_new("bf-lane", run_lane, &shift, &error));
    if (error)
        bf_journal_fail(&stage->plan->context->journal, error);
    run_lane(&shift);
    for (guint i = 0; i < others->len; i++)
        g_clear_pointer(&others->pdata[i], g_thread_join);
}

/* Copies what the stage's steps have published into `saved`, or back. */
static void copy_outcomes(const BfStage *stage, GArray *saved, gboolean back)
{
    guint next = 0;

    BF_FOR_STEPS (step, stage->steps) {
        for (int i = 0; step->filter.results[i].name; i++) {
            if (back)
                step->account->outcomes[i] = g_array_index(saved, BfOutcome, next++);
            else
                g_array_append_val(saved, step->account->outcomes[i]);
        }
    }
}

/* Another program may have taken device memory since planning. If the stage failed for that and can
 * be repeated, this takes the failure back and returns a smaller one. */
static BfStage *plan_retry(const BfStage *stage)
{
    BfContext *context = stage->plan->context;
    BfJournal *journal = &context->journal;

    if (journal->cancelled || !g_error_matches(journal->error, BF_ERROR, BF_ERROR_MEMORY) || !devices_of(stage) ||
        context->lease.host_ran_out)
        return NULL;
    g_autofree char *obstacle = bf_why_unshareable(stage->steps);
    g_autoptr(GError) cause = bf_journal_withdraw(journal);
    BfStage *smaller = obstacle ? NULL : bf_stage_smaller(stage);
    gsize reached = 0;

    if (smaller) {
        bf_journal_warn(journal, "retried", "%s; trying again with %ld bytes of device memory", cause->message,
                        smaller->sizes.device_bytes);
        return smaller;
    }
    for (int i = 0; i < bf_context_devices(context); i++)
        reached = MAX(reached, bf_pool_peak(context->lease.devices[i]));
    bf_journal_fail(
        journal, g_error_new(BF_ERROR, BF_ERROR_MEMORY,
                             "%s; the run needs up to %ld bytes of device memory, and about %zu were available; %s%s",
                             cause->message, stage->sizes.device_bytes, reached,
                             obstacle ? "lower --device-memory, as it cannot try again: " : "no parts are smaller",
                             obstacle ? obstacle : ""));
    return NULL;
}

static void complete_stage(BfExecution *execution, guint index)
{
    const BfStage *stage = execution->stages->pdata[index];
    g_autoptr(GArray) saved = g_array_new(FALSE, FALSE, sizeof(BfOutcome));

    copy_outcomes(stage, saved, FALSE);
    run_stage(execution, stage);
    for (BfStage *smaller; (smaller = plan_retry(stage));) {
        g_ptr_array_add(execution->retries, smaller);
        stage = execution->stages->pdata[index] = smaller;
        copy_outcomes(stage, saved, TRUE);
        run_stage(execution, stage);
    }
    BF_FOR_STEPS (step, stage->steps)
        if (step->stager && step->filter.kind == BF_SOURCE)
            bf_store_drop(bf_staged_store(step), BF_ALL);
}

static void call_each(const BfPlan *plan, BfKind kind, gboolean flushing)
{
    BF_FOR_STEPS (step, plan->order) {
        if (step->filter.kind == kind && !stopped(plan)) {
            bf_task_call(step->task, flushing ? step->filter.flush : step->filter.start);
            bf_task_report(step->task);
        }
    }
}

void bf_prepare_sinks(const BfPlan *plan)
{
    call_each(plan, BF_SINK, FALSE);
}

typedef struct {
    BfExecution *execution;
    GMutex lock;
    GCond finished;
} Watch;

static void *run_all(void *data)
{
    Watch *watch = data;
    BfExecution *execution = watch->execution;
    const BfPlan *plan = execution->plan;
    const gboolean idle = plan->missing && plan->missing->len == 0;
    g_autoptr(GPtrArray) crews = bf_io_open(execution);

    lease_memory(plan->stages->pdata[0]);
    call_each(plan, BF_SOURCE, FALSE);
    for (guint i = 0; i < plan->stages->len && !idle && !stopped(plan); i++)
        complete_stage(execution, i);
    g_ptr_array_set_size(crews, 0);
    call_each(plan, BF_SINK, TRUE);
    bf_context_give_back(plan->context);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    execution->ended = g_get_monotonic_time();
    g_cond_signal(&watch->finished);
    return NULL;
}

void bf_execution_run(BfExecution *execution, void (*tick)(void *data), void *data)
{
    Watch watch = {.execution = execution};
    GError *error = NULL;

    g_mutex_init(&watch.lock);
    g_cond_init(&watch.finished);
    execution->began = g_get_monotonic_time();
    GThread *thread = bf_thread_new("bf-run", run_all, &watch, &error);
    for (gboolean done = !thread; !done; tick(data)) {
        const gint64 next = g_get_monotonic_time() + G_USEC_PER_SEC / 10;
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch.lock);
        while (!execution->ended && g_cond_wait_until(&watch.finished, &watch.lock, next))
            ;
        done = execution->ended != 0;
    }
    if (thread) {
        g_thread_join(thread);
    } else {
        execution->ended = execution->began;
        bf_journal_fail(&execution->plan->context->journal, error);
    }
    g_mutex_clear(&watch.lock);
    g_cond_clear(&watch.finished);
}
