/* Columns of a sinogram that no offset can mend, so that they are interpolated. */
#include "beamflow.cl"
#include "tomo/median.cl"

enum { LARGEST_RADIUS = 127 };
enum { SOUND, UNRESPONSIVE, ERRATIC };

#define CLAMPED(name, x, y) BF_AT(name, clamp(x, 0, name##_view.width - 1), y)

float curvature(global const float *row, int x, int width)
{
    return row[min((int)abs(x - 1), width - 1)] - 2 * row[x] + row[max(width - 1 - (int)abs(width - 2 - x), 0)];
}

/* Row 0: how much a column moves from view to view. Row 1: how much it strays from its neighbours,
 * a constant offset aside. */
kernel void measure_columns(BF_IN(in), BF_OUT(statistics))
{
    BF_EACH_PIXEL(statistics);
    const int views = in_view.height;
    float offset = 0, motion = 0, straying = 0;

    if (y > 0)
        return;
    for (int view = 0; view < views; view++)
        offset += curvature(BF_ROW(in, frame, 0, view), x, in_view.width) / views;
    for (int view = 0; view < views; view++) {
        straying += fabs(curvature(BF_ROW(in, frame, 0, view), x, in_view.width) - offset);
        /* The root keeps the few views in which an edge passes from dominating. */
        motion += sqrt(fabs(BF_AT(in, x, max(view - 1, 0)) - BF_AT(in, x, view)));
    }
    BF_AT(statistics, x, 0) = motion * motion / views / views;
    BF_AT(statistics, x, 1) = straying / views;
}

/* The medians of the columns from `near` to `far` away, to the left and to the right. */
float2 beside(global const float *row, int x, int width, int near, int far)
{
    float left[LARGEST_RADIUS], right[LARGEST_RADIUS];

    for (int i = near; i <= far; i++) {
        left[i - near] = row[bf_address(x - i, width, BF_ADDRESS_MIRROR)];
        right[i - near] = row[bf_address(x + i, width, BF_ADDRESS_MIRROR)];
    }
    return (float2)(median_of(left, far - near + 1), median_of(right, far - near + 1));
}

/* A column must differ from both its sides, or the sample's outline would count. */
kernel void find_defects(BF_IN(statistics), BF_OUT(defects), float snr, int radius)
{
    BF_EACH_PIXEL(defects);
    const float2 motions = beside(BF_ROW(statistics, frame, 0, 0), x, defects_view.width, 1, radius);
    const float2 strayings = beside(BF_ROW(statistics, frame, 0, 1), x, defects_view.width, 2, 4);
    const float straying = BF_AT(statistics, x, 1);
    const bool unresponsive = 2 * snr * BF_AT(statistics, x, 0) < min(motions.x, motions.y);
    /* A defect makes its sound neighbours stray by half as much. */
    const bool erratic = straying > 0.85f * snr * max(strayings.x, strayings.y) + 1e-4f &&
                         straying > 0.6f * max(CLAMPED(statistics, x - 1, 1), CLAMPED(statistics, x + 1, 1));
    BF_AT(defects, x, 0) = unresponsive ? UNRESPONSIVE : erratic ? ERRATIC : SOUND;
}

float mended(global const float *row, global const float *defects, int x, int width)
{
    int left = x, right = x;

    while (left >= 0 && defects[left] != 0)
        left--;
    while (right < width && defects[right] != 0)
        right++;
    if (left < 0 || right == width)
        return row[left >= 0 ? left : right < width ? right : x];
    return left == right ? row[x] : mix(row[left], row[right], (float)(x - left) / (right - left));
}
