#include "recipe.h"

static int by_angle(const void *left, const void *right)
{
    const SortedView *a = left, *b = right;
    return a->angle != b->angle ? (a->angle > b->angle) - (a->angle < b->angle)
                                : (a->index > b->index) - (a->index < b->index);
}

SortedView *views_sorted(const Views *views)
{
    const gint64 count = views->count;
    SortedView *sorted = g_new0(SortedView, count);
    gint64 wrapped = 0;

    for (gint64 i = 0; i < count; i++)
        sorted[i] = (SortedView){views->angles[i], (double)i};
    qsort(sorted, count, sizeof *sorted, by_angle);
    /* Golden angles may run on for many turns, and only fill the circle when they are folded into one. */
    if (sorted[count - 1].angle - sorted[0].angle > 722) {
        for (gint64 i = 0; i < count; i++)
            sorted[i].angle -= 360 * floor(sorted[i].angle / 360);
        qsort(sorted, count, sizeof *sorted, by_angle);
    }
    for (gint64 i = 1; i < count; i++)
        if (sorted[i].angle - sorted[i - 1].angle > MAX(90, sorted[0].angle + 360 - sorted[count - 1].angle))
            wrapped = i;
    for (gint64 i = 0; i < wrapped; i++)
        sorted[i].angle += 360;
    qsort(sorted, count, sizeof *sorted, by_angle);
    return sorted;
}

double views_range(const Views *views)
{
    g_autofree SortedView *sorted = views_sorted(views);
    return sorted[views->count - 1].angle - sorted[0].angle;
}

void set_angles(Chain *chain, const Views *views)
{
    chain_set_given(chain, "arc", views->arc);
    chain_set(chain, "endpoint", views->endpoint ? "true" : NULL);
    if (views->listed)
        chain_set_list(chain, "angles", views->angles, views->count);
}
