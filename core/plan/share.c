/* A run that makes only some of its output: one share of several, or what an earlier run left. */
#include "phases.h"
#include "text.h"

typedef struct {
    const BfStep *sink;
    BfRange range;
} SinkRange;

static void add_range(GArray **ranges, const BfStep *sink, BfRange range)
{
    if (!*ranges)
        *ranges = g_array_new(FALSE, FALSE, sizeof(SinkRange));
    if (range.first < range.end)
        g_array_append_vals(*ranges, &(SinkRange){sink, range}, 1);
}

char *bf_why_unshareable(const GPtrArray *steps)
{
    BF_FOR_STEPS (step, steps) {
        if (step->filter.kind == BF_SOURCE && (step->filter.flags & BF_IN_TURN))
            return g_strdup_printf("node '%s' gives its frames only once and in turn", step->name);
        if (step->filter.kind == BF_SINK && step->output.length == BF_UNKNOWN)
            return g_strdup_printf("node '%s' takes a stream of unknown length", step->name);
        if (step->filter.kind == BF_SINK && !step->stager && !(step->filter.flags & BF_SHAREABLE))
            return g_strdup_printf("node '%s' must get all of its frames in one run", step->name);
    }
    return NULL;
}

/* Shares gain nothing if every way to every sink leads through a filter that takes its whole stream. */
static char *why_indivisible(const BfPlan *plan)
{
    g_autofree const BfStep **behind = g_new0(const BfStep *, plan->steps->len);
    const BfStep *obstacle = NULL;

    BF_FOR_STEPS (step, plan->order) {
        gboolean open = step->filter.kind == BF_SOURCE;
        BF_FOR_STEPS (input, step->inputs)
            open |= !behind[input->index];
        if (step->filter.kind == BF_STREAM && !step->filter.needs)
            behind[step->index] = step;
        else if (!open)
            behind[step->index] = behind[bf_step_input(step, 0)->index];
        if (step->filter.kind == BF_SINK && !(obstacle = behind[step->index]))
            return NULL;
    }
    return obstacle ? g_strdup_printf("node '%s' needs its whole stream for every frame", obstacle->name) : NULL;
}

static BfRange share_of(const BfPlan *plan, const BfStep *sink, int index, int count)
{
    const gint64 granule = bf_granule(plan->order), length = sink->output.length;
    const gint64 units = (length + granule - 1) / granule, each = units / count, more = units % count;
    const gint64 first = index * each + MIN(index, more);

    return (BfRange){MIN(first * granule, length), MIN((first + each + (index < more)) * granule, length)};
}

static void want(BfStep *sink, BfRange range)
{
    sink->wanted.first = range.first;
    sink->wanted.end = range.end;
}

static BfDuties *duties_for_half(BfPlan *plan, int half)
{
    BF_FOR_STEPS (sink, plan->order)
        if (sink->filter.kind == BF_SINK)
            want(sink, share_of(plan, sink, half, 2));
    return bf_duties_for_part(&(BfStage){.plan = plan, .steps = plan->order}, NULL);
}

static void find_repeated(BfPlan *plan)
{
    g_autoptr(BfDuties) a = duties_for_half(plan, 0), b = duties_for_half(plan, 1);

    BF_FOR_STEPS (step, plan->order)
        if (memcmp(&a->of[step->index].region, &b->of[step->index].region, sizeof(BfRegion)) == 0)
            g_ptr_array_add(plan->repeated, step);
}

/* The gaps that the sink's stored ranges leave in its share, widened to whole granules. */
static void find_missing(BfPlan *plan, const BfStep *sink)
{
    const BfSharing *sharing = &plan->context->sharing;
    const BfRange share = share_of(plan, sink, sharing->share.index, sharing->share.count);
    const gint64 granule = bf_granule(plan->order);
    gint64 from = share.first;

    for (guint i = 0; i < sharing->stored->len; i++) {
        const BfStored stored = g_array_index(sharing->stored, BfStored, i);
        const gint64 first = (stored.first + granule - 1) / granule * granule;
        const gint64 end = stored.end - (stored.end < sink->output.length ? stored.end % granule : 0);
        if (stored.sink != sink->index || first >= end)
            continue;
        add_range(&plan->missing, sink, (BfRange){from, MIN(first, share.end)});
        from = MAX(from, end);
    }
    add_range(&plan->missing, sink, (BfRange){from, share.end});
}

static int by_first(const void *a, const void *b)
{
    const gint64 x = ((const SinkRange *)a)->range.first, y = ((const SinkRange *)b)->range.first;
    return (x > y) - (x < y);
}

/* Sinks of one length want the same frames, or their stage could not be cut into parts. */
static BfRange hull_of_missing(const GArray *missing, const BfStep *sink)
{
    BfRange hull = {0, 0};

    for (guint i = 0; i < missing->len; i++) {
        const SinkRange gap = g_array_index(missing, SinkRange, i);
        if (gap.sink->output.length == sink->output.length)
            hull = (BfRange){hull.end ? hull.first : gap.range.first, MAX(hull.end, gap.range.end)};
    }
    return hull;
}

static void warn_if_undivided(BfPlan *plan)
{
    BF_FOR_STEPS (sink, plan->order)
        if (sink->filter.kind == BF_SINK && sink->output.length > bf_granule(plan->order))
            return;
    bf_journal_warn(&plan->context->journal, "undivided",
                    "this pipeline's output is too short to be split, so one share makes it all");
}

gboolean bf_choose_frames(BfPlan *plan, GError **error)
{
    const BfShare *share = &plan->context->sharing.share;
    const gboolean several = share->count > 1;

    if (!several && !share->resume)
        return TRUE;
    g_autofree char *why = bf_why_unshareable(plan->order);
    if (!why && several)
        why = why_indivisible(plan);
    if (why)
        return bf_set_error(error, BF_ERROR_PIPELINE, "this pipeline cannot be %s: %s",
                            several ? "split into shares" : "resumed", why);
    if (several)
        warn_if_undivided(plan);
    find_repeated(plan);
    BF_FOR_STEPS (sink, plan->order) {
        if (sink->filter.kind == BF_SINK) {
            bf_share(sink->task);
            find_missing(plan, sink);
        }
    }
    if (!plan->missing)
        return TRUE;
    g_array_sort(plan->missing, by_first);
    BF_FOR_STEPS (sink, plan->order)
        if (sink->filter.kind == BF_SINK)
            want(sink, hull_of_missing(plan->missing, sink));
    return TRUE;
}

GArray *bf_missing_ranges(const BfStage *stage)
{
    const GArray *missing = stage->plan->missing;
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(BfRange));
    gboolean all = !missing;

    BF_FOR_STEPS (step, stage->steps)
        all |= step->filter.kind == BF_SINK && step->stager;
    for (guint i = 0; missing && !all && i < missing->len; i++) {
        const BfRange gap = g_array_index(missing, SinkRange, i).range;
        const BfRange within = {MAX(gap.first, stage->range.first), MIN(gap.end, stage->range.end)};
        BfRange *last = ranges->len ? &g_array_index(ranges, BfRange, ranges->len - 1) : NULL;
        if (last && within.first <= last->end)
            last->end = MAX(last->end, within.end);
        else if (within.first < within.end)
            g_array_append_val(ranges, within);
    }
    if (ranges->len == 0)
        g_array_append_val(ranges, stage->range);
    return ranges;
}
