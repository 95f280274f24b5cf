/* Sizes parts and batches to the memory budgets. */
#include "phases.h"

enum {
    GPU_BATCH = 256 << 20,
    CPU_BATCH = 8 << 20,
    SLOT = 4 << 20,  /* pinning is slow and these should stay in the cache: 2 and 8 MiB are slower on an H200 */
    LEVELS = 29,     /* halvings that take any of these to one byte */
    GOOD_PART = 16,  /* fewer frames than this are worse than smaller batches */
    PARTS_TRIED = 9, /* parts differ in their needs, so the largest of some counts */
    LANDING = 3,     /* uploads in flight */
};

typedef struct {
    gint64 host, device;
    gint64 largest; /* allocation on the device */
} Cost;

static gint64 times(gint64 count, gint64 bytes)
{
    const gint64 plenty = BF_ALL >> 16; /* sums of these stay in range */
    return bytes > 0 && count > plenty / bytes ? plenty : count * bytes;
}

gint64 bf_duty_memory(const BfStep *step, const BfDuty *duty)
{
    if (!step->filter.memory || bf_region_is_empty(&duty->region))
        return 0;
    return times(1, (gint64)MIN(step->filter.memory(step->task, &duty->region, duty->batch), (gsize)BF_ALL));
}

static void charge(Cost *cost, gboolean on_device, gint64 copies, gint64 bytes)
{
    *(on_device ? &cost->device : &cost->host) += times(copies, bytes);
    if (on_device)
        cost->largest = MAX(cost->largest, bytes);
}

/* What moving and queueing the frames on one edge takes. */
static void charge_edge(Cost *cost, const BfStep *step, int port, const BfDuties *duties, const BfSizes *sizes)
{
    const BfStep *producer = bf_step_input(step, port);
    const BfDuty *duty = &duties->of[step->index], *its = &duties->of[producer->index];
    const gint64 frames = duty->inputs[port].end - duty->inputs[port].first;
    const gint64 frame = bf_region_frame_bytes(producer, &duty->inputs[port], BF_F32);
    const gint64 made = times(its->emits, bf_region_frame_bytes(producer, &its->region, BF_F32));
    const gboolean on_device = bf_step_takes_any(step) ? producer->on_device : bf_filter_uses_device(&step->filter);

    if (frames <= 0)
        return;
    const gint64 batches = (frames - 1) / its->emits + 1;
    if (on_device && !producer->on_device) {
        const gint64 floats = duty->joins ? times(duty->batch, frame) : made;
        const gint64 raw = floats / 4 * (gint64)bf_sample_size(producer->output.sample);
        charge(cost, FALSE, duty->joins, raw);
        charge(cost, TRUE, MIN(LANDING, batches), raw);
        charge(cost, TRUE, producer->output.sample != BF_F32, floats);
    }
    if (duty->inputs[port].row_end - duty->inputs[port].row < its->region.row_end - its->region.row)
        charge(cost, on_device, 1, times(its->emits, frame));
    if (bf_step_ports(step) > 1 && batches > 1)
        charge(cost, on_device, MIN(BF_QUEUED_BATCHES, batches - 1), made);
    if (duty->least > 1 && !duty->joins)
        charge(cost, on_device, its->emits % duty->least || its->emits < duty->least ? 2 : 0,
               times(duty->batch, frame));

    const gint64 taken = times(duty->batch, frame);
    if (step->filter.kind == BF_SINK && !bf_step_takes_any(step)) {
        const gint64 in_flight = duty->in_flight;
        const gboolean pieces = bf_sink_takes_pieces(step, duty, sizes);
        const gint64 waiting = pieces ? (in_flight - 1) / its->emits + 2 : producer->on_device ? 2 : in_flight;
        charge(cost, FALSE, in_flight, pieces ? sizes->slot_bytes : taken);
        charge(cost, TRUE, in_flight, times(duty->batch, bf_sink_converted_bytes(step, duty, sizes)));
        /* A batch stays until its last frame is downloaded or stored. */
        charge(cost, producer->on_device, MIN(waiting, batches - 1), made);
    } else if (!on_device && !bf_step_takes_any(step)) {
        charge(cost, FALSE, 1, taken);
    }
}

/* A stream filter may emit views of all that it holds, and then one frame on its way out keeps it all. */
gboolean bf_sink_must_finish(const BfStage *stage, const BfDuties *duties, const BfStep *sink)
{
    const gint64 lanes = stage->sizes.lanes, devices = MAX(bf_context_devices(stage->plan->context), 1);

    for (const BfStep *step = bf_step_input(sink, 0); step->filter.kind == BF_STREAM; step = bf_step_input(step, 0)) {
        const gint64 room = bf_filter_uses_device(&step->filter)
                                ? stage->device_budget - stage->sizes.device_bytes
                                : (stage->plan->host_budget - stage->sizes.host_bytes) / 8 / devices;
        if (bf_duty_memory(step, &duties->of[step->index]) > room / lanes)
            return TRUE;
    }
    return FALSE;
}

/* Takes over the duties. */
static Cost cost_of(const BfStage *stage, BfDuties *taken, const BfSizes *sizes)
{
    g_autoptr(BfDuties) duties = taken;
    Cost cost = {0};

    bf_duties_size(duties, stage, sizes);
    BF_FOR_STEPS (step, stage->steps) {
        const BfDuty *duty = &duties->of[step->index];
        const gint64 frames = duty->region.end - duty->region.first;
        const gint64 batch = times(duty->emits, bf_region_frame_bytes(step, &duty->region, step->output.sample));

        if (frames <= 0)
            continue;
        /* Each batch that a source reads ahead, or a sink writes behind, has a task, and so scratch, of its own. */
        const gboolean ahead =
            step->filter.kind >= BF_SOURCE && !(step->filter.flags & BF_IN_TURN) && !bf_step_takes_any(step);
        charge(&cost, bf_filter_uses_device(&step->filter), ahead ? duty->in_flight : 1, bf_duty_memory(step, duty));
        if (step->resident)
            charge(&cost, TRUE, duty->region.row_end - duty->region.row < step->output.height, batch);
        else if (step->filter.kind == BF_SOURCE)
            charge(&cost, FALSE, MIN(sizes->depth + LANDING, (frames - 1) / duty->emits + 1), batch);
        else if (step->filter.kind != BF_SINK && !bf_step_takes_any(step))
            charge(&cost, step->on_device, 1, batch);
        for (int port = 0; port < bf_step_ports(step); port++)
            charge_edge(&cost, step, port, duties, sizes);
    }
    return cost;
}

static gint64 wished_room(const BfStage *stage)
{
    gint64 room = 0;

    BF_FOR_STEPS (step, stage->steps)
        room += times(1, (gint64)MIN(step->filter.room, (gsize)BF_ALL));
    return room;
}

/* Fills in what the sizes take, and says whether that fits; if `roomy`, with all the room that filters wish for. */
static gboolean fits(const BfStage *stage, BfSizes *sizes, gboolean roomy)
{
    const BfContext *context = stage->plan->context;
    const gint64 frames = bf_stage_frames(stage);
    const gint64 parts = sizes->part < frames ? (frames - 1) / sizes->part + 1 : 1, tried = MIN(parts, PARTS_TRIED);
    const gint64 devices = MAX(bf_context_devices(context), 1);
    Cost most = {0};

    for (gint64 i = 0; i < tried; i++) {
        const gint64 first = parts > 1 ? stage->range.first + (parts - 1) * i / (tried - 1) * sizes->part : 0;
        const BfRange range = {first, parts > 1 ? MIN(first + sizes->part, stage->range.end) : 0};
        const Cost cost = cost_of(stage, bf_duties_for_part(stage, parts > 1 ? &range : NULL), sizes);
        most = (Cost){MAX(most.host, cost.host), MAX(most.device, cost.device), MAX(most.largest, cost.largest)};
    }
    sizes->host_bytes = times(MIN(sizes->lanes * devices, parts), most.host);
    sizes->device_bytes = times(MIN(sizes->lanes, parts), most.device);
    /* Before the parts, one lane makes the whole of frame 0 for each filter that estimates from it. */
    BF_FOR_STEPS (step, stage->steps) {
        if (parts == 1 || !step->filter.estimate)
            continue;
        const Cost cost = cost_of(stage, bf_duties_for_estimate(stage, step), sizes);
        sizes->host_bytes = MAX(sizes->host_bytes, cost.host);
        sizes->device_bytes = MAX(sizes->device_bytes, cost.device);
        most.largest = MAX(most.largest, cost.largest);
    }
    for (int i = 0; i < bf_context_devices(context); i++)
        if (most.largest > bf_context_gpu(context, i)->info->max_allocation)
            return FALSE;
    const gint64 wished = times(MIN(sizes->lanes, parts), wished_room(stage));
    const gint64 room = CLAMP(stage->device_budget - sizes->device_bytes, 0, wished);
    sizes->room_share = room < wished ? (double)room / (double)wished : 1;
    sizes->device_bytes += room;
    return sizes->host_bytes <= stage->plan->host_budget && sizes->device_bytes <= stage->device_budget &&
           (room == wished || !roomy);
}

static BfSizes sizes_at(const BfContext *context, int lanes, int level)
{
    const gboolean gpu = context->gpus && !bf_context_gpu(context, 0)->public.is_cpu;
    const int all_lanes = lanes * MAX(bf_context_devices(context), 1);
    const gint64 batch = MAX((gpu ? GPU_BATCH : CPU_BATCH) >> level, 1);
    /* Enough to keep the threads busy while a few batches are on their way. */
    const int depth = (context->threads + all_lanes - 1) / all_lanes + 2;

    return (BfSizes){.lanes = lanes,
                     .batch_bytes = batch,
                     .slot_bytes = MIN(batch, SLOT),
                     .depth = MAX(depth >> MAX(level / 2 - 1, 0), 1),
                     .thrifty = level > 1};
}

/* Makes the part as long as fits, from `least` up to `most` frames. */
static gboolean fit_part(const BfStage *stage, BfSizes *sizes, gint64 least, gint64 most, gboolean roomy)
{
    gint64 unit = bf_granule(stage->steps);

    sizes->part = most;
    if (fits(stage, sizes, roomy))
        return TRUE;
    sizes->part = least;
    if (least >= most || !fits(stage, sizes, roomy))
        return FALSE;

    gint64 good = least, bad = most;
    while (bad - good > 1) {
        sizes->part = good + (bad - good) / 2;
        *(fits(stage, sizes, roomy) ? &good : &bad) = sizes->part;
    }
    BF_FOR_STEPS (step, stage->steps)
        if (step->filter.batch <= good && step->filter.batch % unit == 0)
            unit = MAX(unit, step->filter.batch);
    sizes->part = MAX(good - good % unit, least);
    return fits(stage, sizes, roomy);
}

gboolean bf_fit_stage(BfStage *stage, gint64 most)
{
    BfSizes *sizes = &stage->sizes;
    const gint64 granule = most == BF_ALL ? BF_ALL : MIN(bf_granule(stage->steps), most);
    const gint64 good = most == BF_ALL ? BF_ALL : MAX(granule, MIN(most, GOOD_PART));

    /* With two lanes, one part is read while another is written. More gain nothing. */
    *sizes = sizes_at(stage->plan->context, 2, 0);
    if (most < bf_stage_frames(stage) && fit_part(stage, sizes, MAX(good, MIN(most, 4 * good)), most, TRUE))
        return TRUE;
    /* Room is worth more than long parts, so a filter that cannot have all of it gets the shortest. */
    *sizes = sizes_at(stage->plan->context, 1, 0);
    if (wished_room(stage) && fit_part(stage, sizes, good, most, TRUE))
        return TRUE;
    most = wished_room(stage) ? good : most;
    for (int level = 0; level < 2 * LEVELS; level++) {
        *sizes = sizes_at(stage->plan->context, 1, level % LEVELS);
        if (fit_part(stage, sizes, level < LEVELS ? good : granule, most, FALSE))
            return TRUE;
    }
    return FALSE;
}
