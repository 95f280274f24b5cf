/* How much a filter of sinograms changes their slices, without making those. */
#include "beamflow.cl"

enum { CHANGE, SIGNAL, ROUGHENED, SMOOTHED, CHANGE_ROWS, VIEWS_COMPARED = 32 };

/* A slice's energy is that of its views, weighted by frequency. Squared differences over 1, 2, 4... columns, each
 * over its distance, have that weight. The last two rows sum the curvature that came and that went. */
kernel void measure_change(BF_IN(in), BF_IN(out), BF_OUT(sums))
{
    BF_EACH_PIXEL(sums);
    const int last = in_view.width - 1, views = min(in_view.height, (int)VIEWS_COMPARED);
    float4 sum = 0;

    if (y > 0)
        return;
    for (int i = 0; i < views; i++) {
        const int view = (2L * i + 1) * in_view.height / (2 * views);
        global const float *before = BF_ROW(in, frame, 0, view), *after = BF_ROW(out, frame, 0, view);
        for (int distance = 1; distance <= last; distance *= 2) {
            const int other = (x + distance) % (last + 1);
            /* Beyond its ends, a view is taken to stay level. */
            const int2 pair = other > x ? (int2)(x, other) : (int2)(x, last);
            const float step = before[pair.y] - before[pair.x], change = after[pair.y] - after[pair.x] - step;
            const float step_in = other > x ? 0 : before[other] - before[0];
            const float change_in = other > x ? 0 : after[other] - after[0] - step_in;
            sum.s01 += (float2)(change * change + change_in * change_in, step * step + step_in * step_in) / distance;
        }
        const int left = max(x - 1, 0), right = min(x + 1, last);
        const float gain =
            fabs(after[left] - 2 * after[x] + after[right]) - fabs(before[left] - 2 * before[x] + before[right]);
        sum.s23 += gain > 0 ? (float2)(gain * gain, 0) : (float2)(0, gain * gain);
    }
    sum = all(isfinite(sum)) ? sum / views : 0;
    BF_AT(sums, x, CHANGE) = sum.s0;
    BF_AT(sums, x, SIGNAL) = sum.s1;
    BF_AT(sums, x, ROUGHENED) = sum.s2;
    BF_AT(sums, x, SMOOTHED) = sum.s3;
}

void count_wide(global uint *counter, float number)
{
    const ulong whole = convert_ulong_sat_rte(number);

    bf_count(counter, (uint)whole);
    atomic_add(counter + 1, (uint)(whole >> 32));
}

/* Whole numbers add up alike in any order. Data far too large for attenuation is scaled so as not to overflow. */
kernel void count_change(BF_IN(sums), global uint *change, global uint *signal, global uint *overcorrected)
{
    const int frame = get_global_id(2), z = 0;
    float sum[CHANGE_ROWS] = {0};

    if (get_global_id(0) > 0 || get_global_id(1) > 0 || frame >= sums_view.count)
        return;
    for (int x = 0; x < sums_view.width; x++)
        for (int row = 0; row < CHANGE_ROWS; row++)
            sum[row] += BF_AT(sums, x, row);
    const float unit = min(0x1p28f, 0x1p40f / max(sum[CHANGE], sum[SIGNAL]));
    count_wide(change, sum[CHANGE] * unit);
    count_wide(signal, sum[SIGNAL] * unit);
    /* Removing a stripe takes curvature away. A large change that adds about as much has drawn stripes of its own. */
    if (sum[CHANGE] > 0.01f * sum[SIGNAL] && sum[ROUGHENED] > 0.5f * sum[SMOOTHED])
        bf_count(overcorrected, 1);
}
