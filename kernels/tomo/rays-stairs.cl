/* The projectors for an upright axis and a narrow cone, on a GPU. Within a stair the rays keep their z, so its planes
 * are summed as in a fan beam, a block of z at once, and only their sum is interpolated between slices and rows. rays.c
 * knows the sizes here. */
#include "rays-upright.cl"

#define BLOCK (4 * LANES) /* slices */
#define WARPS 8           /* sets of lanes in a group */

/* A set of lanes has a view and a column. */
kernel __attribute__((reqd_work_group_size(LANES, 2, 4))) void
project_stairs(global const Aim *aims, Pair pair, global const float *voxels, global float *lines)
{
    local float4 all_sums[WARPS][LANES + 2]; /* with zeros on both sides */
    local int all_stairs[WARPS];
    const int lane = get_local_id(0), warp = get_local_id(1) + 2 * get_local_id(2);
    const int view = min((int)get_global_id(1), pair.views - 1), column = min((int)get_global_id(2), pair.columns - 1);
    const Walk walk = walk_of(aims[view * pair.columns + column], pair);
    const bool present = view == get_global_id(1) && column == get_global_id(2) && walk.begin < walk.end;
    const int first_stair = walk.begin / STAIR, own_stairs = present ? (walk.end - 1) / STAIR - first_stair + 1 : 0;
    global float *line = lines + line_at(pair, view, column);
    local const float *sums = (local const float *)&all_sums[warp][1];
    int stairs = 0;

    if (lane == 0) {
        all_sums[warp][0] = all_sums[warp][LANES + 1] = 0;
        all_stairs[warp] = own_stairs;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < WARPS; i++)
        stairs = max(stairs, all_stairs[i]);
    for (int block = 0; block < pair.depth; block += BLOCK) {
        const bool inside = block + 4 * lane < pair.depth;
        global const float4 *runs = (global const float4 *)voxels + (inside ? block / 4 + lane : 0);
        for (int stair = 0; stair < stairs; stair++) {
            const int start = (first_stair + stair) * STAIR,
                      end = stair < own_stairs ? min(start + STAIR, walk.end) : 0;
            float4 sum = 0;
#pragma unroll 4
            for (int plane = max(start, walk.begin); plane < end; plane++) {
                const Crossing at = crossing_at(walk, pair, plane);
                sum = fma(runs[at.far_run / 4], at.far, fma(runs[at.near_run / 4], at.near, sum));
            }
            all_sums[warp][lane + 1] = inside ? sum : 0;
            barrier(CLK_LOCAL_MEM_FENCE);

            const float spread = spread_at(walk.path, start), centre = pair.center_slice - block;
            const float top = pair.center_row + (-1 - centre) / spread,
                        bottom = pair.center_row + (BLOCK - centre) / spread;
            const int last = stair < own_stairs ? (int)clamp(bottom, -1.0f, pair.rows - 1.0f) : -1;
            for (int row = (int)clamp(top, 0.0f, (float)pair.rows) + lane; row <= last; row += LANES) {
                const float z = clamp(fma(row - pair.center_row, spread, centre), -1.0f, (float)BLOCK),
                            whole = floor(z);
                line[row] += mix(sums[(int)whole], sums[(int)whole + 1], z - whole);
            }
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        }
    }
}

#define TILE 8
#define STEPS (STAIR < TILE ? TILE / STAIR : 1) /* stairs in a tile */
#define MOST_COLUMNS 24
#define TAPS 4

/* A group has a block of z in a tile of x and y, and each set of lanes one y. For each view it first interpolates the
 * columns that touch the tile at the slices, once for each stair. */
kernel __attribute__((reqd_work_group_size(LANES * WARPS, 1, 1))) void gather_stairs(global const View *views,
                                                                                     global const Aim *aims, Pair pair,
                                                                                     global const float *lines,
                                                                                     global float *voxels)
{
    local float4 staged[MOST_COLUMNS * STEPS * LANES];
    local float2 taps[TILE * TILE][TAPS]; /* a weight, and as an integer its place in `staged` */
    local int2 shadows[32];
    const int item = get_local_id(0), lane = item % LANES, warp = item / LANES, block = BLOCK * get_group_id(0);
    const int left = TILE * get_group_id(1), top = (pair.top / TILE + (int)get_group_id(2)) * TILE;
    float4 sums[TILE];
    float heights[EACH];

    views += pair.first_view;
    if (item < pair.views) {
        int2 shadow = (int2)(pair.columns, -1);
        for (int corner = 0; corner < 4; corner++) {
            const int2 own =
                columns_at(views + item, pair, left + (corner & 1) * (TILE - 1), top + corner / 2 * (TILE - 1));
            shadow = (int2)(min(shadow.x, own.x), max(shadow.y, own.y));
        }
        shadows[item] = (int2)(shadow.x, clamp(shadow.y - shadow.x + 1, 0, MOST_COLUMNS));
    }
#pragma unroll
    for (int n = 0; n < EACH; n++)
        heights[n] = block + lane + n * LANES - pair.center_slice;
#pragma unroll
    for (int x = 0; x < TILE; x++)
        sums[x] = 0;
    for (int view = 0; view < pair.views; view++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int first = shadows[view].x, count = shadows[view].y;
        global const Aim *own_aims = aims + view * pair.columns;
        const int x = left + item / TAPS % TILE, y = top + warp;
        const int column = columns_at(views + view, pair, x, y).x + item % TAPS;
        float2 tap = 0;

        if (column >= first && column < first + count) {
            const bool along_x = own_aims[column].along_x != 0;
            const int place = (column - first) * STEPS + (along_x ? x - left : y - top) / STAIR;
            tap = (float2)(weight_at(*(global const float4 *)(own_aims + column), along_x, x, y),
                           as_float(place * LANES));
        }
        taps[item / TAPS][item % TAPS] = tap;
        for (int place = warp; place < count * STEPS; place += WARPS) {
            global const Aim *aim = own_aims + first + place / STEPS;
            const int plane = (aim->along_x != 0 ? left : top) + place % STEPS * STAIR;
            float values[EACH] = {0};
            add_rows(values, heights, lines, pair, view, first + place / STEPS, 1,
                     spread_at(*(global const float4 *)aim, plane));
#pragma unroll
            for (int n = 0; n < EACH; n++)
                ((local float *)staged)[place * BLOCK + lane + n * LANES] = values[n];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int i = 0; i < TILE; i++) {
#pragma unroll
            for (int n = 0; n < TAPS; n++) {
                const float2 own = taps[warp * TILE + i][n];
                if (own.x > 0)
                    sums[i] = fma(staged[as_int(own.y) + lane], own.x, sums[i]);
            }
        }
    }
    const int4 slices = block + 4 * lane + (int4)(0, 1, 2, 3);
#pragma unroll
    for (int i = 0; i < TILE; i++)
        if (left + i < pair.width && top + warp >= pair.top && top + warp < pair.bottom && slices.x < pair.depth)
            *(global float4 *)(voxels + run_at(pair, left + i, top + warp) + slices.x) +=
                slices < pair.depth ? sums[i] : 0;
}
