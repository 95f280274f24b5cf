/* Bins a half turn in both directions, and filters it for back-projection. */
#include "axis-slices.h"

#include <math.h>

enum { WHOLE_RAMP = 200, SHORT_RAMP = 24 };

static double sinc(double x)
{
    return x != 0 ? sin(G_PI * x) / (G_PI * x) : 1;
}

static double ramp(double x)
{
    return sinc(x) / 2 - pow(sinc(x / 2), 2) / 4;
}

/* With Hann's window, under which noise is as strong between the pixels as on them. The ends take what is cut off. */
static float *ramp_taps(int reach, double phase)
{
    float *taps = g_new0(float, 2 * reach + 1);
    double sum = 0;

    for (int i = -reach; i <= reach; i++)
        sum += taps[i + reach] = (float)(ramp(i - phase) / 2 + (ramp(i - phase - 1) + ramp(i - phase + 1)) / 4);
    taps[0] -= (float)sum / 2;
    taps[2 * reach] -= (float)sum / 2;
    return taps;
}

/* The angle that a view stands for. The first and the last share the gap at the seam. */
static double view_share(const double *angles, int count, int view)
{
    return ((view + 1 < count ? angles[view + 1] : angles[0] + G_PI) -
            (view > 0 ? angles[view - 1] : angles[count - 1] - G_PI)) /
           2;
}

/* The weighted sum of the views [first, end), binned. Returns their mean angle from the seam. */
static double merge_views(const Band *band, int views, int first, int end, int bin, float *out)
{
    const double seam = (band->angles[0] + band->angles[views - 1] - G_PI) / 2;
    g_autofree float *sum = g_new0(float, band->width);
    double shares = 0, moment = 0;

    for (int view = first; view < end; view++) {
        const float share = (float)MAX(view_share(band->angles, views, view), 1e-9);
        const float *row = band->rows + (gsize)view * band->width;
        for (int x = 0; x < band->width; x++)
            sum[x] += share * row[x];
        shares += share;
        moment += share * (band->angles[view] - seam);
    }
    for (int x = 0; x < band->width / bin; x++) {
        out[x] = 0;
        for (int i = 0; i < bin; i++)
            out[x] += sum[x * bin + i] / (float)bin;
    }
    return moment / shares;
}

void level_make(Level *level, const Band *band, int bin)
{
    const int views = half_turn_views(band->angles, band->count), width = band->width / bin;
    const int count = views / MAX(3 * views / (2 * width), 1), reach = width < WHOLE_RAMP ? width : SHORT_RAMP;
    /* A slice reaches half a width and a strip past its axis, which may be at the edge. */
    const int margin = width + 4 * (STRIP + TRIALS), stride = 2 * (width + margin);
    const int beyond = MIN(reach, margin / 2), made = width + 2 * beyond, pad = beyond + reach;
    g_autofree float *on = ramp_taps(reach, 0), *between = ramp_taps(reach, 0.5);
    g_autofree float *row = g_new0(float, width + 2 * pad), *filtered = g_new(float, made);

    *level = (Level){bin,
                     width,
                     count,
                     g_new(float, count),
                     g_new(float, count),
                     stride,
                     margin,
                     g_new0(float, (gsize)count *stride)};
    for (int i = 0; i < count; i++) {
        const double angle = merge_views(band, views, (int)((gint64)views * i / count),
                                         (int)((gint64)views * (i + 1) / count), bin, row + pad);
        level->cosines[i] = (float)cos(angle);
        level->sines[i] = (float)sin(angle);
        /* The mean of a few, or the noise of one column would be drawn out into a streak. */
        const float left = (row[pad] + row[pad + 1]) / 2, right = (row[pad + width - 2] + row[pad + width - 1]) / 2;
        for (int x = 0; x < pad; x++) {
            row[x] = left;
            row[pad + width + x] = right;
        }
        for (int phase = 0; phase < 2; phase++) {
            const float *taps = phase ? between : on;
            memset(filtered, 0, sizeof(float) * made);
            for (int tap = 0; tap <= 2 * reach; tap++)
                for (int x = 0; x < made; x++)
                    filtered[x] += taps[tap] * row[x + tap];
            for (int x = 0; x < made; x++)
                level->rows[(gsize)i * stride + margin + 2 * (x - beyond) + phase] = filtered[x];
        }
    }
}

void level_clear(Level *level)
{
    g_free(level->cosines);
    g_free(level->sines);
    g_free(level->rows);
    *level = (Level){0};
}
