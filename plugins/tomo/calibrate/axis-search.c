/* Chooses the slices and strips to reconstruct. */
#include "axis-slices.h"

#include <math.h>

enum { SPACING = 4, STARTS = 2 }; /* coarsest pixels between sets of trial axes; dips there that are followed */

static void measure(BfTask *task G_GNUC_UNUSED, gint64 index, void *strips)
{
    strip_measure((Strip *)strips + index);
}

/* Adds the strips of every half turn, for trial axes on both sides of a column. The slice ends where views are
 * missing, unless it is to be `whole`. */
static void add_strips(GArray *strips, const Slices *slices, int fineness, double column, gboolean whole)
{
    const Level *levels = slices->level[fineness];
    const double last = levels->width - 1, centre = CLAMP((column + 0.5) / levels->bin - 0.5, 0, last);
    const double radius = whole ? last / 2 : MAX(MIN(centre, last - centre) - 2, 1);
    const int side = (int)MAX(lround(radius / STRIP), 1);

    for (int half = 0; half < slices->halves; half++)
        for (int x = -side * STRIP; x < side * STRIP; x += STRIP) {
            const Strip strip = {
                .level = levels + half, .x = x, .first = centre - (TRIALS - 1) / 4.0, .radius = radius};
            g_array_append_val(strips, strip);
        }
}

static int by_worth(const void *left, const void *right)
{
    const Strip *a = left, *b = right;
    return a->worth != b->worth ? (a->worth < b->worth) - (a->worth > b->worth) : abs(a->x) - abs(b->x);
}

/* Keeps the strips where the coarser ones said most. Returns their share. */
static double keep_best(GArray *strips, const GArray *coarser)
{
    Strip *all = &g_array_index(strips, Strip, 0);
    const guint count = strips->len, kept = MIN(count, all->level->width < 200 ? 64U : 32U);

    for (Strip *strip = all; strip < all + count; strip++)
        for (guint i = 0; i < coarser->len; i++) {
            const Strip *other = &g_array_index(coarser, Strip, i);
            if (other->level + MOST_HALVES == strip->level && strip->x >= 2 * other->x &&
                strip->x < 2 * (other->x + STRIP))
                strip->worth = other->worth;
        }
    g_array_sort(strips, by_worth);
    g_array_set_size(strips, kept);
    for (guint i = 0; i < kept; i++)
        all[i].worth *= 1e-3; /* it only decides if this level says nothing */
    return (double)kept / count;
}

/* From a column to the dip near it, through ever finer levels until noise takes over. */
static Dip follow(BfTask *task, const Slices *slices, double start)
{
    g_autoptr(GArray) coarser = g_array_new(FALSE, FALSE, sizeof(Strip));
    Dip dips[MOST_LEVELS * DIPPING], all = {0};

    for (int fineness = 0, count = 0; fineness < slices->levels && !bf_failed(task); fineness++) {
        /* A vague estimate would lead the trial axes away from a good start. */
        const gboolean moves = all.estimate.error && fabs(all.estimate.column - start) > 2 * all.estimate.error;
        const double before = all.estimate.error;
        GArray *strips = g_array_new(FALSE, FALSE, sizeof(Strip));

        add_strips(strips, slices, fineness, moves ? all.estimate.column : start, FALSE);
        const double share = fineness ? keep_best(strips, coarser) : 1;
        bf_for_each(task, strips->len, measure, strips->data);
        dips_find(&g_array_index(strips, Strip, 0), (int)strips->len, share, dips + count);
        count += DIPPING;
        g_array_unref(coarser);
        coarser = strips;
        all = dips_combine(dips, count);
        const double latest = dips_combine(dips + count - DIPPING, DIPPING).estimate.error;
        if (before && before < slices->level[fineness]->bin && (!latest || latest > 1.2 * before))
            break;
    }
    return all;
}

static int by_weight(const void *a, const void *b)
{
    return (((const Dip *)a)->weight < ((const Dip *)b)->weight) -
           (((const Dip *)a)->weight > ((const Dip *)b)->weight);
}

/* The dips of the coarsest slices, weightiest first. Near the edges a half turn leaves too small a slice. */
static GArray *survey(BfTask *task, const Slices *slices)
{
    const Level *level = slices->level[0];
    g_autoptr(GArray) strips = g_array_new(FALSE, FALSE, sizeof(Strip));
    GArray *dips = g_array_new(FALSE, FALSE, sizeof(Dip));

    for (int pixel = level->width / 5; pixel <= level->width - level->width / 5; pixel += SPACING)
        add_strips(strips, slices, 0, pixel * level->bin, FALSE);
    bf_for_each(task, strips->len, measure, strips->data);
    Strip *all = &g_array_index(strips, Strip, 0);
    for (guint first = 0, end = 0; first < strips->len; first = end) {
        while (end < strips->len && all[end].first == all[first].first)
            end++;
        Dip both[DIPPING];
        dips_find(all + first, (int)(end - first), 1, both);
        const Dip dip = dips_combine(both, DIPPING);
        if (dip.estimate.error && dip.estimate.error < 1.5 * level->bin)
            g_array_append_val(dips, dip);
    }
    g_array_sort(dips, by_weight);
    return dips;
}

static gboolean is_near(const Dip *dips, int count, double column, double reach)
{
    for (int i = 0; i < count; i++)
        if (dips[i].estimate.error && fabs(dips[i].estimate.column - column) < reach)
            return TRUE;
    return FALSE;
}

/* Of a coarse slice as wide as the detector. */
static double negative_values(BfTask *task, const Slices *slices, double column)
{
    g_autoptr(GArray) strips = g_array_new(FALSE, FALSE, sizeof(Strip));
    double sum = 0;

    add_strips(strips, slices, 0, column, TRUE);
    bf_for_each(task, strips->len, measure, strips->data);
    for (guint i = 0; i < strips->len; i++) {
        const double *values = g_array_index(strips, Strip, i).measures[NEGATIVE][ALL_VIEWS];
        sum += (values[TRIALS / 2 - 1] + values[TRIALS / 2]) / 2;
    }
    return sum / slices->halves;
}

/* The wall of a tube has a dip of its own, a radius from the axis, but leaves much of the slice below zero. */
static void drop_negative(BfTask *task, const Slices *slices, Dip *dips, int count)
{
    double negative[STARTS + 1], least = INFINITY;

    for (int i = 0; i < count; i++) {
        negative[i] =
            count > 1 && dips[i].weight > 0 ? negative_values(task, slices, dips[i].estimate.column) : INFINITY;
        least = MIN(least, dips[i].clarity > 10 ? negative[i] : INFINITY);
    }
    for (int i = 0; i < count; i++)
        if (negative[i] > 2 * least)
            dips[i] = (Dip){0};
}

Dip slices_search(BfTask *task, const Slices *slices, double guess, Dip *rival)
{
    const double reach = 2.0 * slices->level[0]->bin;
    g_autoptr(GArray) starts = survey(task, slices);
    Dip ends[STARTS + 1] = {0};
    int count = 0;

    if (guess >= 0)
        ends[count++] = follow(task, slices, guess);
    for (guint i = 0, followed = 0; i < starts->len && followed < STARTS; i++) {
        const Dip *start = &g_array_index(starts, Dip, i);
        if (start->weight < 0.4 * g_array_index(starts, Dip, 0).weight ||
            is_near(ends, count, start->estimate.column, reach))
            continue;
        const Dip end = follow(task, slices, start->estimate.column);
        if (!is_near(ends, count, end.estimate.column, reach))
            ends[count++] = end;
        followed++;
    }
    drop_negative(task, slices, ends, count);
    /* Other evidence speaks for the guess. */
    ends[0].weight *= guess >= 0 && is_near(ends, 1, guess, reach) ? 3 : 1;
    qsort(ends, count, sizeof *ends, by_weight);
    *rival = ends[1].weight > 0.7 * ends[0].weight ? ends[1] : (Dip){0};
    return ends[0];
}
