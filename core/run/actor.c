/* A step's copies in a lane, and the load on their devices. */
#include "lane.h"

/* How far a lane may run ahead of a device. Further would only delay a cancellation and hide how
 * fast each device is. */
enum { GPU_AHEAD = BF_MOST_MARKS - 1, CPU_AHEAD = 4 };

/* A mark costs as much as a small kernel. Only a choice among devices needs one for every batch. */
enum { GPU_BATCHES_TO_A_MARK = 8 };

BfTask *bf_actor_task(BfActor *actor, int slot)
{
    if (!actor->tasks[slot]) {
        BfTask *task = actor->tasks[slot] = bf_task_new(actor->step, &actor->outlet, bf_lane_gpu(actor->lane, slot));
        task->muted = actor->lane->estimating;
        if (actor->step->filter.kind < BF_SOURCE)
            bf_task_call(task, actor->step->filter.start);
    }
    return actor->tasks[slot];
}

static guint64 busy_marks(BfPace *pace)
{
    while (pace->marks_ended < pace->marks_made && bf_event_ended(pace->marks[pace->marks_ended % BF_MOST_MARKS]))
        clReleaseEvent(pace->marks[pace->marks_ended++ % BF_MOST_MARKS]);
    return pace->marks_made - pace->marks_ended;
}

int bf_lane_slot_for(BfLane *lane, const BfFrames *frames)
{
    const BfBlock *block = BF_BATCH(frames)->block;
    int best = -1;

    for (int slot = 0; slot < lane->n_devices; slot++)
        if (lane->n_devices == 1 || bf_frames_gpu(frames) == bf_lane_gpu(lane, slot))
            return slot;
    /* Among equals, the one that the memory is pinned for. */
    for (int slot = 0, least = G_MAXINT; slot < lane->n_devices; slot++) {
        const int load = 2 * (int)busy_marks(&lane->devices[slot]) - (block && block->gpu == bf_lane_gpu(lane, slot));
        if (load < least) {
            least = load;
            best = slot;
        }
    }
    return MAX(best, 0);
}

void bf_actor_keep_pace(BfActor *actor, BfGpu *gpu)
{
    BfLane *lane = actor->lane;
    BfPace *pace = lane->devices;

    g_assert(gpu != NULL);
    while (pace->gpu != gpu)
        pace++;
    lane->execution->work[gpu->number].batches++;
    const guint each = gpu->public.is_cpu || lane->n_devices > 1 ? 1 : GPU_BATCHES_TO_A_MARK;
    if (++pace->batches % each != 0)
        return;

    cl_event mark = bf_gpu_mark(gpu);
    if (mark)
        pace->marks[pace->marks_made++ % BF_MOST_MARKS] = mark;
    while ((pace->marks_made - pace->marks_ended) * each > (gpu->public.is_cpu ? CPU_AHEAD : GPU_AHEAD))
        bf_event_finish(&pace->marks[pace->marks_ended++ % BF_MOST_MARKS], bf_task_error(actor->mover));
    bf_task_report(actor->mover);
}
