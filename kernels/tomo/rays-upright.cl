/* The projectors for an upright axis, on any device and in any cone. */
#include "rays-columns.cl"

/* An item has some rows, a view and a column. */
kernel void project(global const Aim *aims, Pair pair, global const float *voxels, global float *lines)
{
    const int first_row = FIRST_LANE, view = get_global_id(1), column = get_global_id(2);

    if (view >= pair.views || column >= pair.columns)
        return;
    const Walk walk = walk_of(aims[view * pair.columns + column], pair);
    Floats heights[EACH], sums[EACH], slopes[EACH];

    if (walk.begin >= walk.end)
        return;
#pragma unroll
    for (int n = 0; n < EACH; n++) {
        heights[n] = (float)(first_row + n * LANES) + LANE_OFFSETS - pair.center_row;
        sums[n] = slopes[n] = 0;
    }
    for (int plane = walk.begin; plane < walk.end; plane++) {
        const Crossing at = crossing_at(walk, pair, plane);
        const float spread = spread_at(walk.path, plane);
#pragma unroll
        for (int n = 0; n < EACH; n++) {
            /* Half a slice less, so that rounding gives the slice before the ray. */
            const Floats z =
                within(fma(heights[n], (Floats)spread, (Floats)(pair.center_slice - 0.5f)), -2, pair.depth - 0.5f);
            const Floats rounded = z + ROUNDER;
            Floats a, b, c, d;
            load_two(voxels, BITS(rounded) + (at.near_run - as_uint(ROUNDER)), &a, &b);
            load_two(voxels, BITS(rounded) + (at.far_run - as_uint(ROUNDER)), &c, &d);
            const Floats before = fma(c, (Floats)at.far, a * at.near), after = fma(d, (Floats)at.far, b * at.near);
            sums[n] += before + after;
            slopes[n] = fma(after - before, z - (rounded - ROUNDER), slopes[n]);
        }
    }
#pragma unroll
    for (int n = 0; n < EACH; n++)
        add_to(lines + line_at(pair, view, column), first_row + n * LANES, pair.rows,
               fma(sums[n], (Floats)0.5f, slopes[n]));
}

/* An item has some slices, an x and a y of the band. */
kernel void gather(global const View *views, global const Aim *aims, Pair pair, global const float *lines,
                   global float *voxels)
{
    const int first_slice = FIRST_LANE, x = get_global_id(1), y = pair.top + get_global_id(2);
    Floats heights[EACH], sums[EACH];

    if (x >= pair.width || y >= pair.bottom)
        return;
#pragma unroll
    for (int n = 0; n < EACH; n++) {
        heights[n] = (float)(first_slice + n * LANES) + LANE_OFFSETS - pair.center_slice;
        sums[n] = 0;
    }
    for (int view = 0; view < pair.views; view++) {
        const int2 columns = columns_at(views + pair.first_view + view, pair, x, y);
        for (int column = columns.x; column <= columns.y; column++) {
            global const Aim *aim = aims + view * pair.columns + column;
            const float4 path = *(global const float4 *)aim;
            add_rows(sums, heights, lines, pair, view, column, weight_at(path, aim->along_x != 0, x, y),
                     spread_at(path, aim->along_x != 0 ? x : y));
        }
    }
#pragma unroll
    for (int n = 0; n < EACH; n++)
        add_to(voxels + run_at(pair, x, y), first_slice + n * LANES, pair.depth, sums[n]);
}
