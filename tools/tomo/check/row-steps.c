#include "row-steps.h"

#include "common/wide-vectors.h"

#include <float.h>

WITH_WIDE_VECTORS static void mark_row(float *beam, gint64 width)
{
    enum { REACH = 4 };
    g_autofree float *padded = g_new(float, width + 2L * REACH);
    float *row = memcpy(padded + REACH, beam, sizeof(float) * width);

    for (gint64 i = 0; i < REACH; i++) {
        row[-1 - i] = row[i];
        row[width + i] = row[width - 1 - i];
    }
    for (gint64 x = 0; x < width; x++) {
        float left = 0, right = 0;
        for (int distance = 1; distance <= REACH; distance++) {
            left = MAX(row[x - distance], left);
            right = MAX(row[x + distance], right);
        }
        const float least = 0.02F * MIN(left, right);
        beam[x] = (row[x] > least) & (row[x] < INFINITY) ? row[x] : NAN;
    }
}

void mark_dead(float *beam, gint64 width)
{
    mark_row(beam, width);
}

/* A series, because logf() makes no vector loop. With m between the roots of 1/2 and of 2, and s = (m - 1) / (m + 1),
 * ln m = 2 (s + s³/3 + s⁵/5 + ...), of which five terms give a float's precision. */
WITH_WIDE_VECTORS static void sum_series(float *values, gint64 count)
{
    enum { FRACTION_BITS = 23, ROOT_OF_HALF = 0x3F3504F3, NOT_A_NUMBER = 0x7FC00000 };

    for (gint64 i = 0; i < count; i++) {
        union {
            float value;
            guint32 bits;
        } m = {values[i]}, result;
        const gboolean is_good = (m.value >= FLT_MIN) & (m.value < INFINITY);
        const gint32 exponent = (gint32)(m.bits - ROOT_OF_HALF) >> FRACTION_BITS;

        m.bits -= (guint32)exponent << FRACTION_BITS;
        const float s = (m.value - 1) / (m.value + 1), t = s * s;
        result.value = -((float)exponent * (float)G_LN2 +
                         s * (2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7 + t * (2.0F / 9))))));
        result.bits |= is_good ? 0 : NOT_A_NUMBER;
        values[i] = result.value;
    }
}

void take_logarithms(float *values, gint64 count)
{
    sum_series(values, count);
}

/* Most rows and most blocks of them are whole, which a vector loop tells. */
WITH_WIDE_VECTORS static gint64 next_gap(const float *row, gint64 first, gint64 width)
{
    enum { BLOCK = 64 };

    for (; first + BLOCK <= width; first += BLOCK) {
        int finite = 0;
        for (int i = 0; i < BLOCK; i++)
            finite += fabsf(row[first + i]) < INFINITY;
        if (finite < BLOCK)
            break;
    }
    while (first < width && isfinite(row[first]))
        first++;
    return first;
}

Gaps repair_row(float *row, gint64 width)
{
    Gaps gaps = {0};

    for (gint64 first, end = 0; (first = next_gap(row, end, width)) < width;) {
        for (end = first; end < width && !isfinite(row[end]);)
            end++;
        const float left = first > 0     ? row[first - 1]
                           : end < width ? row[end]
                                         : 0,
                    right = end < width ? row[end] : left;
        for (gint64 x = first; x < end; x++)
            row[x] = left + (right - left) * (float)(x - first + 1) / (float)(end - first + 1);
        gaps = (Gaps){gaps.samples + end - first, MAX(gaps.widest, end - first)};
    }
    return gaps;
}
