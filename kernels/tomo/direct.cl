/* Direct back-projection of eight slices at once, as the lanes of a vector.
 *
 * `packed` holds each view as `columns` values between two zeros. `views` has, for each view, the
 * column under the slice's pixel (0, 0) in z, and its change for a step along x and y, at most 1 in length.
 */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

/* Slice s is the plane s / interleave of `in`, at every interleave-th float from s % interleave on:
 * an interleave of 2 reads pairs of slices from complex rows. */
kernel void pack(BF_IN(in), global float8 *packed, global const float4 *views, int columns, int first_slice, int slices,
                 int interleave)
{
    const int column = (int)get_global_id(0) - 1, view = get_global_id(1);
    float lanes[8];

    if (column > columns || view >= in_view.rows)
        return;
    for (int lane = 0; lane < 8; lane++) {
        const int plane = (first_slice + lane) / interleave;
        lanes[lane] = 0;
        if (lane < slices && column >= 0 && column < columns)
            lanes[lane] =
                BF_ROW(in, plane / in_view.depth, plane % in_view.depth, view)[column * interleave + lane % interleave];
    }
    packed[(long)view * (columns + 2) + column + 1] = vload8(0, lanes) * views[view].w;
}

void store_slices(float8 sum, BF_OUT(out), int first_slice, int slices, int x, int y)
{
    float lanes[8];

    vstore8(sum, 0, lanes);
    for (int lane = 0; lane < 8; lane++)
        if (lane < slices && x < out_view.width && y < out_view.height)
            BF_ROW(out, (first_slice + lane) / out_view.depth, (first_slice + lane) % out_view.depth, y)
    [x] = lanes[lane];
}

#ifdef BF_CPU

#define TILE 16

/* One item sums a tile, which stays in the core's cache while the views pass. */
kernel void backproject(global const float8 *packed, global const float4 *views, int n_views, int columns, BF_OUT(out),
                        int first_slice, int slices)
{
    const int left = TILE * get_global_id(0), top = TILE * get_global_id(1);
    float8 sums[TILE * TILE];

    for (int i = 0; i < TILE * TILE; i++)
        sums[i] = 0;
    for (int view = 0; view < n_views; view++) {
        const float4 v = views[view];
        global const float8 *row = packed + (long)view * (columns + 2);
        for (int y = 0; y < TILE; y++) {
            const float start = fma(left, v.x, fma(top + y, v.y, v.z + 1));
            float weights[TILE];
            int places[TILE];

#pragma unroll
            for (int part = 0; part < TILE / 8; part++) {
                const float8 steps = (float8)(0, 1, 2, 3, 4, 5, 6, 7) + 8.0f * part;
                const float8 u = clamp(steps * v.x + start, 0.0f, columns + 1.0f);
                const int8 below = min(convert_int8(u), columns);
                vstore8(below, part, places);
                vstore8(u - convert_float8(below), part, weights);
            }
            for (int x = 0; x < TILE; x++) {
#ifdef NEAREST
                sums[y * TILE + x] += row[places[x] + (weights[x] >= 0.5f)];
#else
                sums[y * TILE + x] += (1 - weights[x]) * row[places[x]] + weights[x] * row[places[x] + 1];
#endif
            }
        }
    }
    for (int i = 0; i < TILE * TILE; i++)
        store_slices(sums[i], out, out_view, first_slice, slices, left + i % TILE, top + i / TILE);
}

#else

#define TILE 32
#define SPAN 48  /* columns that a tile can touch */
#define CHUNK 16 /* views in local memory at a time */

float4 weights_at(float u)
{
    const float4 distance = u - (float4)(0, 1, 2, 3);
#ifdef NEAREST
    return select((float4)0, (float4)1, distance >= -0.5f && distance < 0.5f);
#else
    return clamp(1 - fabs(distance), 0.0f, 1.0f);
#endif
}

#define ADD(sum, by) sum = fma(d, by.s3, fma(c, by.s2, fma(b, by.s1, fma(a, by.s0, sum))))

/* Local memory is the limit, so each item sums 2 x 2 pixels: together they touch only four columns.
 * Eight neighbouring items cover 8 x 4 pixels, whose columns lie in different banks. */
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void backproject(global const float8 *packed,
                                                                         global const float4 *views, int n_views,
                                                                         int columns, BF_OUT(out), int first_slice,
                                                                         int slices)
{
    local float4 low[CHUNK * SPAN], high[CHUNK * SPAN], geometry[CHUNK];
    const int item = get_local_id(0), left = TILE * get_group_id(0), top = TILE * get_group_id(1);
    const int x = 2 * ((item & 3) + 4 * (item >> 3 & 3)), y = 2 * ((item >> 2 & 1) + 2 * (item >> 5));
    float8 sum00 = 0, sum10 = 0, sum01 = 0, sum11 = 0;

    for (int first = 0; first < n_views; first += CHUNK) {
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = item; i < CHUNK * SPAN; i += 256) {
            const int view = min(first + i / SPAN, n_views - 1);
            const float4 v = views[view];
            const float corner = fma(left, v.x, fma(top, v.y, v.z));
            const float start = floor(corner + (TILE - 1) * (fmin(v.x, 0) + fmin(v.y, 0)) - 0.01f);
            const int column = (int)clamp(start + i % SPAN, -1.0f, (float)columns);
            const float8 value = first + i / SPAN < n_views ? packed[(long)view * (columns + 2) + column + 1] : 0;
            low[i] = value.lo;
            high[i] = value.hi;
            if (i % SPAN == 0)
                geometry[i / SPAN] = (float4)(v.x, v.y, corner - start, fmin(v.x, 0) + fmin(v.y, 0));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
        for (int view = 0; view < CHUNK; view++) {
            const float4 g = geometry[view];
            const float here = fma(x, g.x, fma(y, g.y, g.z));
            const int least = (int)(here + g.w), i = view * SPAN + least;
            const float u = here - least;
            const float8 a = (float8)(low[i], high[i]), b = (float8)(low[i + 1], high[i + 1]);
            const float8 c = (float8)(low[i + 2], high[i + 2]), d = (float8)(low[i + 3], high[i + 3]);
            const float4 w00 = weights_at(u), w10 = weights_at(u + g.x);
            const float4 w01 = weights_at(u + g.y), w11 = weights_at(u + g.x + g.y);
            ADD(sum00, w00);
            ADD(sum10, w10);
            ADD(sum01, w01);
            ADD(sum11, w11);
        }
    }
    store_slices(sum00, out, out_view, first_slice, slices, left + x, top + y);
    store_slices(sum10, out, out_view, first_slice, slices, left + x + 1, top + y);
    store_slices(sum01, out, out_view, first_slice, slices, left + x, top + y + 1);
    store_slices(sum11, out, out_view, first_slice, slices, left + x + 1, top + y + 1);
}

#endif
