/* Which views lie opposite each other, for angles of any spacing. */
#include "axis.h"

#include <math.h>

static const double SAME_ANGLE = 2e-5, WIDEST_SEAM = G_PI / 9;

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int by_angle(const void *a, const void *b, void *angles)
{
    const double first = ((double *)angles)[*(const gsize *)a], second = ((double *)angles)[*(const gsize *)b];
    return first != second ? (first > second) - (first < second) : *(const gsize *)a > *(const gsize *)b ? 1 : -1;
}

void sort_views(double *angles, gsize *index, int count)
{
    int wrapped = 0;

    for (int i = 0; i < count; i++)
        index[i] = i;
    qsort_r(index, count, sizeof *index, by_angle, angles);
    if (angles[index[count - 1]] - angles[index[0]] > 4.01 * G_PI) {
        for (int i = 0; i < count; i++)
            angles[i] -= 2 * G_PI * floor(angles[i] / (2 * G_PI));
        qsort_r(index, count, sizeof *index, by_angle, angles);
    }
    const double rest = angles[index[0]] + 2 * G_PI - angles[index[count - 1]];
    for (int i = 1; i < count; i++)
        wrapped = angles[index[i]] - angles[index[i - 1]] > MAX(G_PI_2, rest) ? i : wrapped;
    for (int i = 0; i < wrapped; i++)
        angles[index[i]] += 2 * G_PI;
    qsort_r(index, count, sizeof *index, by_angle, angles);
}

/* The views may be a selection, so the step is judged from the closer ones. */
static double usual_step(const double *angles, int count)
{
    g_autofree double *steps = g_new0(double, count);
    int found = 0;

    for (int i = 1; i < count; i++)
        if (angles[i] - angles[i - 1] > SAME_ANGLE)
            steps[found++] = angles[i] - angles[i - 1];
    qsort(steps, found, sizeof *steps, by_value);
    return steps[found / 3];
}

int half_turn_views(const double *angles, int count)
{
    int views = 0;
    while (views < count && angles[views] <= angles[0] + G_PI + SAME_ANGLE)
        views++;
    return views;
}

gboolean is_whole_half(const double *angles, int count)
{
    const int views = half_turn_views(angles, count);
    return views >= 4 && angles[0] + G_PI - angles[views - 1] <= WIDEST_SEAM;
}

/* A straight line through the views from `from` on, in `direction`, read at `angle`. */
static Blend extrapolate(const double *angles, int count, int from, int direction, double angle, double reach)
{
    const double span = MAX(1.5 * fabs(angles[from] - angle), SAME_ANGLE);
    Blend blend = {0};
    double mean = 0, spread = 0;

    for (int i = from; i >= 0 && i < count && blend.count < SEAM_VIEWS; i += direction) {
        if (blend.count && fabs(angles[i - direction] - angles[from]) >= span && fabs(angles[i] - angles[from]) > reach)
            break;
        blend.view[blend.count++] = i;
        mean += angles[i];
    }
    mean /= blend.count;
    for (int i = 0; i < blend.count; i++)
        spread += pow(angles[blend.view[i]] - mean, 2);
    for (int i = 0; i < blend.count; i++)
        blend.weight[i] =
            1.0 / blend.count +
            (spread > SAME_ANGLE * SAME_ANGLE ? (angles[blend.view[i]] - mean) * (angle - mean) / spread : 0);
    return blend;
}

int opposite_pairs(const double *angles, int count, double reach, Pair pairs[MOST_PAIRS])
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Pair));
    const double widest = MIN(3 * usual_step(angles, count), WIDEST_SEAM);

    for (int i = 0, j = 1; i < count && angles[i] + G_PI <= angles[count - 1] + SAME_ANGLE; i++) {
        const double opposite = angles[i] + G_PI;
        while (angles[j] < opposite - SAME_ANGLE)
            j++;
        const double gap = angles[j] - angles[j - 1];
        const double before = angles[j] - opposite > SAME_ANGLE ? (angles[j] - opposite) / gap : 0;
        const Pair pair = {{1, {i}, {1}}, {2, {j - 1, j}, {before, 1 - before}}};
        if (before == 0 || gap <= widest)
            g_array_append_val(all, pair);
    }
    if (all->len >= 4) {
        const int found = (int)MIN(all->len, MOST_PAIRS);
        const double first = angles[g_array_index(all, Pair, 0).a.view[0]];
        const double range = angles[g_array_index(all, Pair, all->len - 1).a.view[0]] - first;
        /* Spread by angle, and no pair twice. */
        for (int i = 0, next = 0; i < found; i++, next++) {
            while (next < (int)all->len - (found - i) &&
                   angles[g_array_index(all, Pair, next).a.view[0]] < first + range * (i - 0.5) / found)
                next++;
            pairs[i] = g_array_index(all, Pair, next);
        }
        return found;
    }

    /* Both ends go half of the way, so that the errors of the straight lines cancel. */
    const int last = half_turn_views(angles, count) - 1;
    const double gap = angles[0] + G_PI - angles[last];
    if (gap > WIDEST_SEAM)
        return 0;
    pairs[0] = (Pair){extrapolate(angles, last + 1, 0, 1, angles[0] - gap / 2, reach),
                      extrapolate(angles, last + 1, last, -1, angles[last] + gap / 2, reach)};
    return 1;
}
