#include "policy.h"

#include "host.h"
#include "regions.h"

enum {
    WORTH_A_PART = 128 << 20, /* a part that holds less is not worth its overhead */
    MOST_PARTS = 8,           /* for each device; on an H200, more and smaller ones gain nothing */
    LEAST_PARTS = 4,          /* for each of several devices, so that a faster one can take more */
};

/* Staging costs a copy of the data, so it is only for what needs parts. The first rule that applies wins. */
BfRemedy bf_choose_remedy(const BfStage *stage, const BfUncut *facts)
{
    const gint64 part_limit = stage->plan->limits[BF_LIMIT_PART];

    /* Parts would bring it within the budget, or leave a filter the room that it wishes for. */
    if (facts->frees_holder && (!facts->fits || stage->sizes.room_share < 1))
        return BF_STAGE_FIRST;
    /* Only parts spread a holder or a solver over the devices. */
    if ((facts->frees_holder || facts->frees_solver) && bf_context_devices(stage->plan->context) > 1)
        return BF_STAGE_FIRST;
    /* The user asks for parts. */
    if (facts->can_split && !facts->staged_anyway && part_limit && part_limit < bf_stage_frames(stage))
        return BF_STAGE_FIRST;
    return facts->fits ? BF_RUN_WHOLE : BF_ISOLATE_HOLDER;
}

static gint64 count_parts(const BfStage *stage, gint64 held, gint64 devices)
{
    /* Several parts let one be read while another is written. */
    gint64 parts = MIN(held / WORTH_A_PART, MOST_PARTS * devices);
    gboolean in_turn = FALSE, uses_device = FALSE;

    BF_FOR_STEPS (step, stage->steps) {
        in_turn |= step->filter.kind == BF_SINK && (step->filter.flags & BF_IN_TURN);
        uses_device |= bf_filter_uses_device(&step->filter);
        /* A single part would make all frames from frame 0 on, to estimate from that one. */
        if (step->filter.estimate && stage->range.first > 0)
            parts = MAX(parts, 2);
    }
    /* Parts would queue at an in-turn sink, where batches of one part can still be spread. */
    if (devices > 1 && uses_device && (held || !in_turn))
        parts = MAX(parts, LEAST_PARTS * devices);
    return MAX(parts, 1);
}

static gint64 round_up(gint64 count, gint64 unit)
{
    return (count + unit - 1) / unit * unit;
}

gint64 bf_choose_part(const BfStage *stage, gint64 held)
{
    const gint64 devices = MAX(bf_context_devices(stage->plan->context), 1), granule = bf_granule(stage->steps);
    const gint64 frames = bf_stage_frames(stage), limit = stage->plan->limits[BF_LIMIT_PART];
    gint64 part = (frames - 1) / count_parts(stage, held, devices) + 1, full_batch = granule;

    BF_FOR_STEPS (step, stage->steps)
        if (step->filter.batch % granule == 0)
            full_batch = MAX(full_batch, step->filter.batch);
    if (limit)
        part = MIN(part, limit);
    else if (frames >= devices * full_batch)
        part = round_up(part, full_batch);
    return MIN(round_up(part, granule), frames);
}

void bf_choose_budgets(BfPlan *plan)
{
    const gint64 host = plan->limits[BF_LIMIT_MEMORY], device = plan->limits[BF_LIMIT_DEVICE_MEMORY];
    gint64 in_host = 0;

    plan->host_budget = host ? host : bf_host_memory() / 2 / MAX(plan->limits[BF_LIMIT_PROCESSES], 1);
    plan->device_budget = device ? device : BF_ALL;
    for (int i = 0; i < bf_context_devices(plan->context); i++) {
        const BfDeviceInfo *info = bf_context_gpu(plan->context, i)->info;
        plan->device_budget = MIN(plan->device_budget, device ? info->memory : info->memory / 2);
        in_host += info->class == BF_CPU || info->class == BF_INTEGRATED_GPU;
    }
    /* Such a device's memory is the host's, so by default both come out of one budget. */
    if (in_host && !device) {
        plan->device_budget = MIN(plan->device_budget, plan->host_budget / 4 * 3 / in_host);
        plan->host_budget -= plan->device_budget * in_host;
    }
}
