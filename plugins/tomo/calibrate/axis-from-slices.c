/* Finds the axis about which slices are cleanest. A half turn about a wrong axis draws arcs and streaks, which add
 * total variation and negative values. */
#include "axis-slices.h"
#include "tomo/project/turn.h"

#include <math.h>

enum { MOST_SINOGRAMS = MOST_HALVES / 2, COARSEST = 48 };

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
    gsize *index;   /* of the views, by ascending angle */
    double *angles; /* theirs */
    int second;     /* the first view of a second half turn, or 0 */
} Views;

typedef struct {
    const Views *views;
    Band sinograms[MOST_SINOGRAMS];
    int count;
    Slices slices;
} Search;

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const int count = (int)in->height;
    Views *views = bf_shared(task);

    require_sinograms(task);
    if (in->width < NARROWEST || count < 4)
        bf_fail(task, BF_ERROR_INPUT, "it needs at least %d columns and 4 views, not %ld and %d", NARROWEST, in->width,
                count);
    g_autofree double *angles = bf_failed(task) ? NULL : turn_angles(task, count);
    if (!angles || bf_failed(task))
        return;
    *views = (Views){bf_keep(task, g_new(gsize, count), g_free), bf_keep(task, g_new(double, count), g_free), 0};
    sort_views(angles, views->index, count);
    for (int i = 0; i < count; i++)
        views->angles[i] = angles[views->index[i]];
    const int last = half_turn_views(views->angles, count) - 1;
    views->second = last + 4 < count && is_whole_half(views->angles + last, count - last) ? last : 0;
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 count = in->length > 0 ? MIN(in->length, MOST_SINOGRAMS) : MOST_SINOGRAMS;

    /* The finest level is four times as wide as its sinogram, and the coarser ones add as much at most. */
    return sizeof(float) * count * in->height * 9 * (in->width + 2L * (STRIP + TRIALS));
}

/* Keeps sinograms from all over a stream, or the first of a live one. */
static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0);
    const gint64 step = MAX((bf_input(task, 0)->length + MOST_SINOGRAMS - 1) / MOST_SINOGRAMS, 1);
    Search *search = bf_state(task);
    const Views *views = search->views = bf_shared(task);

    for (gint64 i = 0; i < in->count && search->count < MOST_SINOGRAMS; i++)
        if ((in->first + i) % step == step / 2)
            search->sinograms[search->count++] =
                band_copy(task, bf_data(in, i), (int)in->width, views->index, views->angles, (int)in->height);
    bf_emit(task, in);
}

static void clean(BfTask *task G_GNUC_UNUSED, gint64 index, void *search)
{
    band_clean_whole(&((Search *)search)->sinograms[index]);
}

static void make_level(BfTask *task G_GNUC_UNUSED, gint64 index, void *data)
{
    Search *search = data;
    Slices *slices = &search->slices;
    const int half = (int)(index % slices->halves), finer = (int)(index / slices->halves);
    const int first = half < search->count ? 0 : search->views->second;
    Band band = search->sinograms[half % search->count];

    band.count -= first;
    band.angles += first;
    band.rows += (gsize)first * band.width;
    level_make(&slices->level[slices->levels - 1 - finer][half], &band, 1 << finer);
}

static void publish(BfTask *task, const Slices *slices)
{
    Dip rival;
    const Dip best = slices_search(task, slices, bf_float(task, "guess"), &rival);

    if (best.estimate.error) {
        bf_publish(task, "axis", best.estimate.column);
        bf_publish(task, "uncertainty", best.estimate.error);
    }
    if (rival.estimate.error) {
        bf_publish(task, "rival", rival.estimate.column);
        bf_publish(task, "rival-uncertainty", rival.estimate.error);
    }
}

static void flush(BfTask *task)
{
    Search *search = bf_state(task);
    Slices *slices = &search->slices;

    if (!search->count) {
        bf_fail(task, BF_ERROR_INPUT, "it got no sinogram");
        return;
    }
    if (!is_whole_half(search->views->angles, search->sinograms->count))
        return;
    slices->halves = search->views->second ? 2 * search->count : search->count;
    for (slices->levels = 1; slices->levels < MOST_LEVELS && search->sinograms->width >> slices->levels >= COARSEST;)
        slices->levels++;
    bf_for_each(task, search->count, clean, search);
    bf_for_each(task, (gint64)slices->levels * slices->halves, make_level, search);
    if (!bf_failed(task))
        publish(task, slices);
    for (int i = 0; i < slices->levels * slices->halves; i++)
        level_clear(&slices->level[i / slices->halves][i % slices->halves]);
}

BF_FILTER(axis_from_slices, .name = "axis-from-slices",
          .summary = "Find the axis about which the slices of parallel-beam sinograms are cleanest; pass them on",
          .kind = BF_STREAM, .flags = BF_ON_HOST, .properties = properties, .results = results,
          .shared_size = sizeof(Views), .state_size = sizeof(Search), .describe = describe, .memory = memory,
          .process = process, .flush = flush);
