#include "beamflow.cl"
#include "tomo/destripe-change.cl"
#include "tomo/destripe-defects.cl"

/* As in destripe-auto.h. */
enum { MOST_SECTORS = 96, LANES = 8, KNOT_SPACING = 3, BAND = 16 };
/* The rows that robust_means gives. */
enum { MEAN, VARIANCE };

float square(float value)
{
    return value * value;
}

/* What two values have in common: the lesser, if they have one sign. */
float common(float a, float b)
{
    return a > 0 ? clamp(b, 0.0f, a) : clamp(b, a, 0.0f);
}

#include "tomo/destripe-narrow.cl"
#include "tomo/destripe-soft.cl"

/* Whether all columns from this one to an end of the detector are about as still. */
bool is_still_to_end(global const float *motions, int x, int width)
{
    for (int i = x; i >= 0 && i < width; i += 2 * x < width ? -1 : 1)
        if (motions[i] > 2 * motions[x])
            return false;
    return true;
}

/* Air without noise is unresponsive too, but up to an end. The fringe of a tube that wobbles about the axis is erratic
 * too, but on both sides. */
kernel void acquit_columns(BF_IN(statistics), BF_OUT(defects), float axis)
{
    BF_EACH_PIXEL(defects);
    const int opposite = (int)clamp(rint(2 * axis - x), -8.0f, defects_view.width + 8.0f);

    if (BF_AT(defects, x, 0) == UNRESPONSIVE && is_still_to_end(BF_FRAME(statistics), x, defects_view.width))
        BF_AT(defects, x, 0) = SOUND;
    if (BF_AT(defects, x, 0) != ERRATIC || abs(opposite - x) < 8)
        return;
    for (int i = max(opposite - 3, 0); i <= min(opposite + 3, defects_view.width - 1); i++)
        if (BF_AT(statistics, i, 1) > 0.5f * BF_AT(statistics, x, 1))
            BF_AT(defects, x, 0) = SOUND;
}

kernel void average_sectors(BF_IN(in), BF_IN(defects), global const int *members, BF_OUT(means))
{
    BF_EACH_PIXEL(means);
    float sum = 0;
    int count = 0;

    for (int i = members[y]; i < members[y + 1]; i++) {
        const float value = mended(BF_ROW(in, frame, 0, members[i]), BF_FRAME(defects), x, in_view.width);
        sum += isfinite(value) ? value : 0;
        count += isfinite(value);
    }
    BF_AT(means, x, y) = sum / max(count, 1);
}

kernel void robust_means(BF_IN(rows), BF_OUT(means), float reach)
{
    BF_EACH_PIXEL(means);
    const int count = rows_view.height;
    float values[MOST_SECTORS], sum = 0, weights = 1e-9f;

    if (y > 0)
        return;
    for (int i = 0; i < count; i++)
        values[i] = BF_AT(rows, x, i);
    const float median = median_of(values, count), deviation = TO_SIGMA * deviation_of(values, count, median) + 1e-12f;
    for (int i = 0; i < count; i++) {
        const float off = BF_AT(rows, x, i) - median;
        /* The weight fades, so that rounding cannot tip a value in or out. */
        const float weight = clamp(2.5f - 2 * fabs(off) / (reach * deviation), 0.0f, 1.0f);
        sum += weight * off;
        weights += weight;
    }
    BF_AT(means, x, MEAN) = median + sum / weights;
    BF_AT(means, x, VARIANCE) = square(deviation) / count;
}

kernel void subtract_offsets(BF_IN(in), BF_IN(defects), BF_IN(narrow), BF_IN(soft), BF_OUT(out))
{
    BF_EACH_PIXEL(out);
    BF_AT(out, x, y) = mended(BF_ROW(in, frame, 0, y), BF_FRAME(defects), x, in_view.width) -
                       (BF_AT(narrow, x, 0) + BF_AT(soft, x, 0));
}
