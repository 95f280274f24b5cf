/* Finds the axis about which slices are cleanest. A half turn about a wrong axis draws arcs and streaks, which add
 * total variation and negative values. */
#include "axis-slices.h"
#include "tomo/project/turn.h"

#include <math.h>

enum { COARSEST = 48 };

static const BfProperty properties[] = {
    ANGLE_PROPERTIES(180),
    BF_DOUBLE("guess", -1, -1, 1e9, "A column to try besides those that coarse slices suggest; -1 for none"),
    {0},
};

static const BfResult results[] = {
    {"axis", BF_MERGE_LAST, "Column of the axis, with the centre of column 0 at 0; absent if no slice stands out"},
    {"uncertainty", BF_MERGE_LAST, "Standard error of the axis, in columns"},
    {"rival", BF_MERGE_LAST, "Another column whose slice stands out about as well, if there is one"},
    {"rival-uncertainty", BF_MERGE_LAST, "Its standard error"},
    {0},
};

typedef struct {
    Sinograms kept;
    int second; /* the first view of a second half turn, or 0 */
    Slices slices;
} Search;

static void describe(BfTask *task)
{
    *(SortedViews *)bf_shared(task) = describe_views(task);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 count = in->length > 0 ? MIN(in->length, MOST_SINOGRAMS) : MOST_SINOGRAMS;

    /* The finest level is four times as wide as its sinogram, and the coarser ones add as much at most. */
    return sizeof(float) * count * in->height * 9 * (in->width + 2L * (STRIP + TRIALS));
}

static void process(BfTask *task)
{
    keep_sinograms(task, bf_shared(task), &((Search *)bf_state(task))->kept);
}

static void clean(BfTask *task G_GNUC_UNUSED, gint64 index, void *search)
{
    band_clean_whole(&((Search *)search)->kept.bands[index]);
}

static void make_level(BfTask *task G_GNUC_UNUSED, gint64 index, void *data)
{
    Search *search = data;
    Slices *slices = &search->slices;
    const int half = (int)(index % slices->halves), finer = (int)(index / slices->halves);
    const int first = half < search->kept.count ? 0 : search->second;
    Band band = search->kept.bands[half % search->kept.count];

    band.count -= first;
    band.angles += first;
    band.rows += (gsize)first * band.width;
    level_make(&slices->level[slices->levels - 1 - finer][half], &band, 1 << finer);
}

static void publish(BfTask *task, const Slices *slices)
{
    Dip rival;
    const Dip best = slices_search(task, slices, bf_float(task, "guess"), &rival);

    publish_estimate(task, "axis", "uncertainty", best.estimate);
    publish_estimate(task, "rival", "rival-uncertainty", rival.estimate);
}

static void flush(BfTask *task)
{
    Search *search = bf_state(task);
    Slices *slices = &search->slices;
    const SortedViews *views = bf_shared(task);

    if (!search->kept.count) {
        bf_fail(task, BF_ERROR_INPUT, "it got no sinogram");
        return;
    }
    if (!is_whole_half(views->angles, views->count))
        return;
    const int last = half_turn_views(views->angles, views->count) - 1;
    search->second = last + 4 < views->count && is_whole_half(views->angles + last, views->count - last) ? last : 0;
    slices->halves = search->second ? 2 * search->kept.count : search->kept.count;
    for (slices->levels = 1; slices->levels < MOST_LEVELS && search->kept.bands->width >> slices->levels >= COARSEST;)
        slices->levels++;
    bf_for_each(task, search->kept.count, clean, search);
    bf_for_each(task, (gint64)slices->levels * slices->halves, make_level, search);
    if (!bf_failed(task))
        publish(task, slices);
    for (int i = 0; i < slices->levels * slices->halves; i++)
        level_clear(&slices->level[i / slices->halves][i % slices->halves]);
}

BF_FILTER(axis_from_slices, .name = "axis-from-slices",
          .summary = "Find the axis about which the slices of parallel-beam sinograms are cleanest; pass them on",
          .kind = BF_STREAM, .flags = BF_ON_HOST, .properties = properties, .results = results,
          .shared_size = sizeof(SortedViews), .state_size = sizeof(Search), .describe = describe, .memory = memory,
          .process = process, .flush = flush);
