/* Joseph's method for an axis that is square to the central ray. All rays of a column then take the same path through
 * x and y, and differ only in z. With FAN they keep their z. */
#include "rays.cl"

/* In plane t of x, or of y, a column's rays lie at `across` on the other axis, and `spread` slices apart. */
typedef struct {
    float across, across_step, spread, spread_step;
    float along_x, unused[3];
} Aim;

kernel void aim(global const View *views, Pair pair, global Aim *aims)
{
    const int column = get_global_id(0), view = get_global_id(1);

    if (column >= pair.columns || view >= pair.views)
        return;
    const float4 w = views[pair.first_view + view].w;
    const float4 line = fma(w, (float)(pair.columns / 2 - column), views[pair.first_view + view].u);
    const bool along_x = fabs(line.y) >= fabs(line.x);
    const float2 drive = along_x ? (float2)(line.x, w.x) : (float2)(line.y, w.y);
    const float2 other = along_x ? (float2)(line.y, w.y) : (float2)(line.x, w.x);
    const float across = -line.w / other.x, step = -drive.x / other.x;
    const Aim aim = {across, step, FAN ? 1 : fma(across, other.y, w.w), FAN ? 0 : fma(step, other.y, drive.y), along_x};
    aims[view * pair.columns + column] = aim;
}

float ray_length(global const float *aims, Pair pair, int view, int column, int row)
{
    global const Aim *aim = (global const Aim *)aims + view * pair.columns + column;
    const float rise = (row - pair.center_row) * aim->spread_step;
    return sqrt(1 + aim->across_step * aim->across_step + rise * rise);
}

/* An item has some rows, a view and a column. */
kernel void project(global const Aim *aims, Pair pair, global const float *voxels, global float *lines)
{
    const int first_row = FIRST_LANE, view = get_global_id(1), column = get_global_id(2);

    if (view >= pair.views || column >= pair.columns)
        return;
    const Aim aim = aims[view * pair.columns + column];
    const bool along_x = aim.along_x != 0;
    const int low = along_x ? pair.top : 0, high = (along_x ? pair.bottom : pair.width) - 1;
    const float begin =
        fmax(ceil(lowest(entering(aim.across, aim.across_step, low - 1, high + 1))), along_x ? 0 : pair.top);
    const float end = fmin(-lowest(-leaving(aim.across, aim.across_step, low - 1, high + 1)),
                           (along_x ? pair.width : pair.bottom) - 1);
    const uint pitch = pair.depth + 3, layer = pair.width * pitch;
    const uint plane_step = along_x ? pitch : layer, across_step = along_x ? layer : pitch;
    Floats heights[EACH], sums[EACH], slopes[EACH];

    if (begin > end)
        return;
#pragma unroll
    for (int n = 0; n < EACH; n++) {
        heights[n] = (float)(first_row + n * LANES) + LANE_OFFSETS - pair.center_row;
        sums[n] = slopes[n] = 0;
    }
    uint plane = (int)begin * plane_step - pair.top * layer + 1 - as_uint(ROUNDER);
    for (float t = begin; t <= end; t++, plane += plane_step) {
        const float across = fma(t, aim.across_step, aim.across), spread = fma(t, aim.spread_step, aim.spread);
        const float whole = floor(across);
        const int index = (int)whole;
        const float near = index >= low && index <= high ? 1 - (across - whole) : 0;
        const float far = index >= low - 1 && index < high ? across - whole : 0;
        const uint near_run = plane + clamp(index, low, high) * across_step;
        const uint far_run = plane + clamp(index + 1, low, high) * across_step;
#pragma unroll
        for (int n = 0; n < EACH; n++) {
            /* Half a slice less, so that rounding gives the slice before the ray. */
            const Floats z = within(fma(heights[n], (Floats)spread, (Floats)(pair.center_slice - 0.5f)), -1.4999999f,
                                    pair.depth - 0.5f);
            const Floats rounded = z + ROUNDER;
            Floats a, b, c, d;
            load_two(voxels, BITS(rounded) + near_run, &a, &b);
            load_two(voxels, BITS(rounded) + far_run, &c, &d);
            const Floats before = fma(c, (Floats)far, a * near), after = fma(d, (Floats)far, b * near);
            sums[n] += before + after;
            slopes[n] = fma(after - before, z - (rounded - ROUNDER), slopes[n]);
        }
    }
#pragma unroll
    for (int n = 0; n < EACH; n++)
        add_to(lines + line_at(pair, view, column), first_row + n * LANES, pair.rows,
               fma(sums[n], (Floats)0.5f, slopes[n]));
}

/* Adds the `taps` rays of a line, from `skipped` after the first that comes within one slice of each voxel. */
INLINE void add_line(Floats *sums, const Floats *heights, global const float *lines, uint line, Pair pair, float weight,
                     float spread, float zoom, float skipped, int taps)
{
    const float first = pair.center_row - zoom + 0.5f, start = -pair.center_row * spread;

#pragma unroll
    for (int n = 0; n < EACH; n++) {
        const Floats rounded =
            within(fma(heights[n], (Floats)zoom, (Floats)first), -3 - skipped, pair.rows - skipped) + ROUNDER + skipped;
        const Floats distance = fma(rounded - ROUNDER, (Floats)spread, start - heights[n]);
        const Indices at = BITS(rounded) + line;
        Floats a, b;
        load_two(lines, at, &a, &b);
        Floats sum = fma(b, tent(distance + spread), a * tent(distance));
        if (taps == 3)
            sum = fma(load(lines + 2, at), tent(fma((Floats)2, (Floats)spread, distance)), sum);
        sums[n] = fma(sum, (Floats)weight, sums[n]);
    }
}

/* An item has some slices, an x and a y of the band. */
kernel void gather(global const View *views, global const Aim *aims, Pair pair, global const float *lines,
                   global float *voxels)
{
    const int first_slice = FIRST_LANE, i = get_global_id(1), j = pair.top + get_global_id(2);
    const float x = i, y = j, middle = pair.columns / 2;
    Floats heights[EACH], sums[EACH];

    if (i >= pair.width || j >= pair.bottom)
        return;
#pragma unroll
    for (int n = 0; n < EACH; n++) {
        heights[n] = (float)(first_slice + n * LANES) + LANE_OFFSETS - pair.center_slice;
        sums[n] = 0;
    }
    views += pair.first_view;
    for (int view = 0; view < pair.views; view++) {
        const float4 u = views[view].u, w = views[view].w;
        const float zoom = native_recip(fma(x, w.x, fma(y, w.y, w.w))), place = fma(x, u.x, fma(y, u.y, u.w)) * zoom;
        const float reach = fmax(fabs(fma(-place, w.x, u.x)), fabs(fma(-place, w.y, u.y))) * zoom * views[view].bend;
        const int last = (int)floor(fmin(place + middle + reach, pair.columns - 1));

        for (int column = (int)ceil(fmax(place + middle - reach, 0)); column <= last; column++) {
            global const Aim *aim = aims + view * pair.columns + column;
            const float4 path = *(global const float4 *)aim;
            const float t = aim->along_x != 0 ? x : y, other = aim->along_x != 0 ? y : x;
            const float weight = fmax(1 - fabs(fma(t, path.y, path.x) - other), 0), spread = fma(t, path.w, path.z);
            const float rows = native_recip(spread);
            const uint line = line_at(pair, view, column) - as_uint(ROUNDER);

            if (spread >= 1)
                add_line(sums, heights, lines, line, pair, weight, spread, rows, 0, 2);
            else if (spread >= 0.6667f)
                add_line(sums, heights, lines, line, pair, weight, spread, rows, 0, 3);
            else
                for (float skipped = 0; weight > 0 && skipped < 2 * rows; skipped += 3)
                    add_line(sums, heights, lines, line, pair, weight, spread, rows, skipped, 3);
        }
    }
#pragma unroll
    for (int n = 0; n < EACH; n++)
        add_to(voxels + run_at(pair, i, j) + 1, first_slice + n * LANES, pair.depth, sums[n]);
}
