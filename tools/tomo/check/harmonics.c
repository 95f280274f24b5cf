#include "harmonics.h"

void remove_series(const double *series, int terms, gint64 views, double *values)
{
    for (const double *term = series; term < series + terms * views; term += views) {
        double sums[4] = {0};
        for (gint64 i = 0; i + 4 <= views; i += 4)
            for (int lane = 0; lane < 4; lane++)
                sums[lane] += term[i + lane] * values[i + lane];
        for (gint64 i = views - views % 4; i < views; i++)
            sums[0] += term[i] * values[i];
        const double part = sums[0] + sums[1] + sums[2] + sums[3];
        for (gint64 i = 0; i < views; i++)
            values[i] -= part * term[i];
    }
}

double *make_series(const Views *views, Parity parity, int terms)
{
    double *series = g_new0(double, terms * views->count);

    for (int k = 0; k < terms; k++) {
        const int order = parity == ODD ? k / 2 * 2 + 1 : (k + 1) / 2 * (parity == EVEN ? 2 : 1);
        double *term = series + k * views->count, size = 0;
        for (gint64 i = 0; i < views->count; i++)
            term[i] = cos(order * views->angles[i] * G_PI / 180 - (k && k % 2 == (parity == ODD) ? G_PI_2 : 0));
        remove_series(series, k, views->count, term);
        for (gint64 i = 0; i < views->count; i++)
            size += term[i] * term[i];
        /* Across a gap, high orders are all but sums of the lower. */
        for (gint64 i = 0; i < views->count; i++)
            term[i] *= size > 1e-10 * (double)views->count ? 1 / sqrt(size) : 0;
    }
    return series;
}
