#include "regions.h"

static BfDuties *new_duties(const BfStage *stage)
{
    const guint count = stage->plan->steps->len;
    BfDuties *duties = g_malloc0(sizeof *duties + count * sizeof(BfDuty));

    duties->count = count;
    BF_FOR_STEPS (step, stage->steps)
        duties->of[step->index].inputs = g_new0(BfRegion, bf_step_ports(step));
    return duties;
}

void bf_duties_free(BfDuties *duties)
{
    for (guint i = 0; i < duties->count; i++)
        g_free(duties->of[i].inputs);
    g_free(duties);
}

static void include(BfRegion *region, const BfRegion *more)
{
    if (bf_region_is_empty(region))
        *region = *more;
    else if (!bf_region_is_empty(more))
        *region = (BfRegion){MIN(region->first, more->first), MAX(region->end, more->end), MIN(region->row, more->row),
                             MAX(region->row_end, more->row_end)};
}

/* Such an input may end before any frame that is wanted, and then its last frame must be at hand. */
static gboolean joins_live_input(const BfStep *step)
{
    for (int port = 0; bf_step_ports(step) > 1 && port < bf_step_ports(step); port++)
        if (bf_step_input(step, port)->output.length == BF_UNKNOWN)
            return TRUE;
    return FALSE;
}

/* Widens the region to what the step can make. */
static void round_out(const BfStep *step, BfRegion *region, gboolean estimating)
{
    const BfFilter *filter = &step->filter;
    const BfRegion whole = bf_whole(&step->output);
    const gint64 granule = MAX(filter->granule, 1);

    if (filter->kind == BF_SINK)
        return;
    if (!filter->needs || estimating) {
        region->row = 0;
        region->row_end = whole.row_end;
    }
    if (filter->kind == BF_STREAM && !filter->needs)
        *region = whole;
    if (estimating || joins_live_input(step) || (filter->kind == BF_SOURCE && (filter->flags & BF_IN_TURN)))
        region->first = 0;
    region->first -= region->first % granule;
    if (region->end < BF_ALL - granule)
        region->end = MIN((region->end + granule - 1) / granule * granule, whole.end);
}

static BfRegion input_for(const BfStep *step, int port, const BfRegion *output, gboolean estimating)
{
    const BfFilter *filter = &step->filter;
    const BfRegion whole = bf_whole(&bf_step_input(step, port)->output);
    BfRegion region = *output;

    if (filter->kind == BF_SINK)
        return region;
    if (filter->needs && !estimating)
        filter->needs(step->task, port, &region);
    else
        region = whole;
    if (filter->kind != BF_STREAM) {
        region.first = output->first;
        region.end = output->end;
    }
    /* An input that has ended goes on supplying its last frame. */
    if (bf_step_ports(step) > 1 && !step->gathers)
        region.first = MIN(region.first, whole.end - 1);
    region.first = MAX(region.first, 0);
    region.end = MIN(region.end, whole.end);
    /* At least one row, or the frames that set the pace would never come. */
    region.row = CLAMP(region.row, 0, whole.row_end - 1);
    region.row_end = CLAMP(region.row_end, region.row + 1, whole.row_end);
    return region;
}

/* With `whole_stage`, steps see frame 0 if they estimate from it, and stream filters run even if
 * they emit nothing: they may have results or effects. */
static void propagate(BfDuties *duties, const BfStage *stage, gboolean whole_stage, gboolean estimates)
{
    for (guint i = stage->steps->len; i-- > 0;) {
        const BfStep *step = stage->steps->pdata[i];
        BfDuty *duty = &duties->of[step->index];
        const gboolean estimating = estimates && step->filter.estimate;
        const gboolean always = whole_stage && step->filter.kind == BF_STREAM && !step->filter.needs;

        if (bf_region_is_empty(&duty->region) && !always)
            continue;
        round_out(step, &duty->region, estimating);
        for (int port = 0; port < bf_step_ports(step); port++) {
            duty->inputs[port] = input_for(step, port, &duty->region, estimating);
            include(&duties->of[bf_step_input(step, port)->index].region, &duty->inputs[port]);
        }
    }
}

BfDuties *bf_duties_for_part(const BfStage *stage, const BfRange *range)
{
    BfDuties *duties = new_duties(stage);

    BF_FOR_STEPS (step, stage->steps) {
        BfRegion *region = &duties->of[step->index].region;
        if (step->filter.kind != BF_SINK)
            continue;
        *region = step->wanted;
        if (range) {
            region->first = range->first;
            region->end = range->end;
        }
    }
    propagate(duties, stage, !range, !range);
    return duties;
}

BfDuties *bf_duties_for_estimate(const BfStage *stage, const BfStep *step)
{
    BfDuties *duties = new_duties(stage);
    duties->of[step->index].region = (BfRegion){0, 1, 0, step->output.height};
    propagate(duties, stage, FALSE, TRUE);
    return duties;
}

gint64 bf_region_frame_bytes(const BfStep *step, const BfRegion *region, BfSample sample)
{
    return step->output.width * MAX(region->row_end - region->row, 1) * step->output.depth *
           (gint64)bf_sample_size(sample);
}

gint64 bf_granule(const GPtrArray *steps)
{
    gint64 granule = 1;
    BF_FOR_STEPS (step, steps)
        granule = MAX(granule, step->filter.granule);
    return granule;
}

/* A source's batches are small, so that pinning them is quick. Launching kernels for each would hold up the readers.
 * Joining four gains no more on an H200. */
enum { JOINED = 2 };

/* Only where memory is no concern, the frames keep no one waiting, and the device need not crop them. */
static gboolean may_join(const BfDuties *duties, const BfStep *step, const BfSizes *sizes)
{
    if (sizes->lanes == 1 || bf_step_ports(step) != 1 || !bf_filter_uses_device(&step->filter) || step->filter.batch)
        return FALSE;
    const BfStep *source = bf_step_input(step, 0);
    const BfRegion *made = &duties->of[source->index].region, *wanted = duties->of[step->index].inputs;
    return source->filter.kind == BF_SOURCE && !source->on_device && source->consumers->len == 1 &&
           made->row == wanted->row && made->row_end == wanted->row_end && !(source->filter.flags & BF_IN_TURN) &&
           source->output.length != BF_UNKNOWN;
}

/* Sizes the batches of a filter, or of a sink that takes frames as they come. */
static void size_filter(BfDuties *duties, const BfStep *step, const BfSizes *sizes, gint64 most)
{
    BfDuty *duty = &duties->of[step->index];
    const gint64 granule = step->filter.kind == BF_STREAM ? 1 : MAX(step->filter.granule, 1);
    const gint64 out_bytes = bf_region_frame_bytes(step, &duty->region, BF_F32);
    gint64 largest = step->filter.kind == BF_STREAM ? 1 : out_bytes, arriving = 1, frames = 1;

    for (int port = 0; port < bf_step_ports(step); port++) {
        const BfStep *producer = bf_step_input(step, port);
        largest = MAX(largest, bf_region_frame_bytes(producer, &duty->inputs[port], BF_F32));
        arriving = MAX(arriving, duties->of[producer->index].emits);
        frames = MAX(frames, duty->inputs[port].end - duty->inputs[port].first);
    }
    if (step->resident)
        arriving = frames = duty->region.end - duty->region.first;
    const gint64 fitting = CLAMP(sizes->batch_bytes / largest, 1, most);
    const gint64 wished = CLAMP(step->filter.batch, 1, sizes->thrifty ? fitting : most);
    duty->least = MAX(wished - wished % granule, granule);
    duty->batch = step->filter.batch ? duty->least : MAX(MIN(fitting, arriving), duty->least);
    duty->batch -= duty->batch % duty->least;
    duty->batch = CLAMP(frames, 1, duty->batch);
    duty->joins = may_join(duties, step, sizes) && JOINED * duty->batch <= MIN(fitting, frames);
    if (duty->joins)
        duty->least = duty->batch *= JOINED;
    /* A live source may hold back its next frame until it has the result of this one. */
    if (step->filter.kind <= BF_FRAME && step->output.length == BF_UNKNOWN)
        duty->least = granule;

    if (step->filter.kind != BF_STREAM)
        duty->emits = duty->batch;
    else
        duty->emits = CLAMP(MIN(sizes->batch_bytes / out_bytes, duty->region.end - duty->region.first), 1, most);
    /* A multiple of the consumer's wish spares it gathering the rest of one batch with the next. */
    for (guint i = 0; step->filter.kind == BF_STREAM && i < step->consumers->len; i++) {
        const gint64 wish = bf_step_consumer(step, i).step->filter.batch;
        if (wish > 1 && duty->emits > wish)
            duty->emits -= duty->emits % wish;
    }
}

gboolean bf_sink_takes_pieces(const BfStep *step, const BfDuty *duty, const BfSizes *sizes)
{
    return (step->filter.flags & BF_IN_PIECES) && bf_step_input(step, 0)->on_device && sizes->slot_bytes >= 4096 &&
           bf_region_frame_bytes(step, &duty->region, BF_F32) > sizes->slot_bytes;
}

gint64 bf_sink_converted_bytes(const BfStep *step, const BfDuty *duty, const BfSizes *sizes)
{
    if (!bf_step_input(step, 0)->on_device || sizes->thrifty)
        return 0;
    if (bf_step_wants_levels(step))
        return bf_region_frame_bytes(step, &duty->region, step->levels.sample);
    return bf_sink_takes_pieces(step, duty, sizes) ? (gint64)MIN(step->packing.bytes, (gsize)BF_ALL) : 0;
}

void bf_duties_size(BfDuties *duties, const BfStage *stage, const BfSizes *sizes)
{
    enum { MOST_FRAMES = 4096 };

    BF_FOR_STEPS (step, stage->steps) {
        const gint64 limit = stage->plan->limits[BF_LIMIT_BATCH], most = limit ? limit : MOST_FRAMES;
        BfDuty *duty = &duties->of[step->index];

        /* Frames that wait on the device take no pinned memory, so one lane may use all writers. */
        duty->in_flight = sizes->depth * (bf_sink_takes_pieces(step, duty, sizes) ? sizes->lanes : 1);
        if (step->filter.kind < BF_SOURCE || bf_step_takes_any(step) || step->resident) {
            size_filter(duties, step, sizes, most);
            continue;
        }
        const gint64 bytes = bf_region_frame_bytes(step, &duty->region, step->output.sample);
        const gint64 frames = duty->region.end - duty->region.first;
        /* Each batch is one thread's work, so a short stream goes in smaller ones. */
        const gint64 shared_out = step->filter.flags & BF_IN_TURN ? BF_ALL : (frames - 1) / sizes->depth + 1;
        const gint64 worth_a_thread = MAX(shared_out, (256 << 10) / bytes);
        duty->least = 1;
        duty->batch = duty->emits = CLAMP(MIN(sizes->slot_bytes / bytes, worth_a_thread), 1, most);
        if (step->filter.kind == BF_SOURCE && step->output.missing_planes)
            duty->batch = duty->emits = 1;
        /* A lane begins its next part before the last is written, but the plan has memory for the batches of one. */
        duty->in_flight = (int)CLAMP((frames - 1) / duty->emits + 1, 1, duty->in_flight);
    }
}
