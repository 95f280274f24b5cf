#include "blemishes-band.h"

#include <math.h>

float ranked(float *values, gint64 count, gint64 rank)
{
    for (gint64 low = 0, high = count - 1; low < high;) {
        const float pivot = values[rank];
        gint64 end = low;
        values[rank] = values[high];
        for (gint64 i = low; i < high; i++) {
            const float value = values[i];
            values[i] = values[end];
            values[end] = value;
            /* Equal values go to either side in turn, or a level row would take quadratic time. */
            end += (value < pivot) | ((value == pivot) & i);
        }
        values[high] = values[end];
        values[end] = pivot;
        low = end <= rank ? end + 1 : low;
        high = end >= rank ? end - 1 : high;
    }
    return values[rank];
}

/* From second differences across the columns, in which neighbouring views differ by little but their noise. */
float *band_measure_noise(const Band *band)
{
    float changes[MOST_SECTORS], *noise = g_new(float, band->columns);

    for (gint64 x = 0; x < band->columns; x++) {
        const gint64 at = CLAMP(x, 1, band->columns - 2);
        for (gint64 i = 0; i < band->sectors; i++) {
            const gint64 rank = i * (band->views - 1) / band->sectors;
            const float *a = view_of(band, rank) + at, *b = view_of(band, rank + 1) + at;
            changes[i] = fabsf(a[-1] - b[-1] - 2 * (a[0] - b[0]) + a[1] - b[1]);
        }
        noise[x] = TO_SIGMA * ranked(changes, band->sectors, band->sectors / 2) / sqrtf(12);
    }
    return noise;
}

/* A median of so few values is at times far too low. */
float band_noise_near(const Band *band, gint64 x)
{
    float sum = 0;

    for (gint64 i = x - 3; i <= x + 3; i++)
        sum += band->noise[CLAMP(i, 0, band->columns - 1)];
    return sum / 7;
}
