/* What the filters that find the axis take from their stream, and what they publish. */
#include "axis.h"
#include "tomo/project/turn.h"

SortedViews describe_views(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const int count = (int)in->height;

    require_sinograms(task);
    if (in->width < NARROWEST || count < 4)
        bf_fail(task, BF_ERROR_INPUT, "it needs at least %d columns and 4 views, not %ld and %d", NARROWEST, in->width,
                count);
    g_autofree double *angles = bf_failed(task) ? NULL : turn_angles(task, count);
    if (!angles || bf_failed(task))
        return (SortedViews){0};
    const SortedViews views = {count, bf_keep(task, g_new(gsize, count), g_free),
                               bf_keep(task, g_new(double, count), g_free)};
    sort_views(angles, views.index, count);
    for (int i = 0; i < count; i++)
        views.angles[i] = angles[views.index[i]];
    return views;
}

Band band_copy(BfTask *task, const float *sinogram, const SortedViews *views)
{
    const int width = (int)bf_input(task, 0)->width;
    float *rows = bf_keep(task, g_new(float, (gsize)views->count *width), g_free);

    for (int view = 0; view < views->count; view++)
        memcpy(rows + (gsize)view * width, sinogram + views->index[view] * width, sizeof(float) * width);
    return (Band){width, views->count, views->angles, rows, 0, 0};
}

gboolean is_sampled(BfTask *task, gint64 frame, int most)
{
    const gint64 step = MAX((bf_input(task, 0)->length + most - 1) / most, 1);
    return frame % step == step / 2;
}

void keep_sinograms(BfTask *task, const SortedViews *views, Sinograms *kept)
{
    BfFrames *in = bf_in(task, 0);

    for (gint64 i = 0; i < in->count && kept->count < MOST_SINOGRAMS; i++)
        if (is_sampled(task, in->first + i, MOST_SINOGRAMS))
            kept->bands[kept->count++] = band_copy(task, bf_data(in, i), views);
    bf_emit(task, in);
}

void publish_estimate(BfTask *task, const char *name, const char *error, Estimate estimate)
{
    if (estimate.error) {
        bf_publish(task, name, estimate.column);
        bf_publish(task, error, estimate.error);
    }
}
