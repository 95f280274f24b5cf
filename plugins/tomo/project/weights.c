#include "weights.h"

#include <math.h>

/* Directions closer than this are one. It is below the step of any real scan. */
static const double SAME_DIRECTION = 1e-5;

double direction_of(double angle)
{
    const double direction = angle - G_PI * floor(angle / G_PI);
    return direction < G_PI ? MAX(direction, 0) : 0;
}

static int by_direction(const void *left, const void *right, void *angles)
{
    const gsize i = *(const gsize *)left, j = *(const gsize *)right;
    const double a = direction_of(((double *)angles)[i]), b = direction_of(((double *)angles)[j]);
    return a != b ? (a > b) - (a < b) : (i > j) - (i < j);
}

gsize *sort_directions(const double *angles, gsize count)
{
    gsize *order = g_new(gsize, count);
    for (gsize i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_direction, (void *)angles);
    return order;
}

double *view_weights(const double *angles, gsize count)
{
    g_autofree gsize *order = sort_directions(angles, count);
    g_autofree double *gaps = g_new0(double, count); /* after each view, in that order */
    double *weights = g_new0(double, count), second = 0;
    gsize widest = 0;

    for (gsize i = 0; i < count; i++) {
        gaps[i] =
            direction_of(angles[order[(i + 1) % count]]) - direction_of(angles[order[i]]) + (i + 1 < count ? 0 : G_PI);
        widest = gaps[i] > gaps[widest] ? i : widest;
    }
    for (gsize i = 0; i < count; i++)
        second = i == widest ? second : MAX(second, gaps[i]);
    if (second > SAME_DIRECTION && gaps[widest] > 4 * second && gaps[widest] > G_PI / 36)
        gaps[widest] = second;

    /* Starting after the widest gap, no group of like views is cut in two. */
    for (gsize done = 0; done < count;) {
        const gsize first = widest + 1 + done;
        double share = gaps[(first - 1) % count] / 2;
        gsize like = 1;
        for (; done + like < count && gaps[(first + like - 1) % count] < SAME_DIRECTION; like++)
            share += gaps[(first + like - 1) % count];
        share += gaps[(first + like - 1) % count] / 2;
        for (gsize i = 0; i < like; i++)
            weights[order[(first + i) % count]] = share / (double)like;
        done += like;
    }
    return weights;
}
