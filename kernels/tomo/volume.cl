/* Back-projection of whole projections through a projective matrix each; see projection.h.
 *
 * DEPTH    slices that a work item sums, in blocks counted from slice 0 of the whole volume
 * UPRIGHT  only the row changes from slice to slice
 * FAN      and the row does not depend on the distance from the source
 * RUNS     upright, with about a row to a slice; see runs.cl
 * SCAN     each slice has matrices of its own
 * WRAP     the addressing mode, if it repeats or mirrors
 */
#include "cells.cl"

#define TILE 16

typedef union {
    Floats all;
    float lane[LANES];
} Lanes;

/* Loads or stores the sums of those voxels of the block at (x, y, z) that `out` has. */
INLINE void move_sums(Floats *sums, BF_OUT(out), int x, int y, int z, bool store)
{
#ifndef BF_CPU
#pragma unroll
#endif
    for (int k = 0; k < DEPTH; k++) {
        const bool present = z + k >= 0 && z + k < out_view.count * out_view.depth && y < out_view.rows;
        const long row = out_view.offset + ((long)(z + k) * out_view.rows + y) * out_view.width;
        Lanes lanes = {store ? sums[k] : (Floats)0};
        for (int i = 0; i < LANES; i++) {
            if (present && x + i < out_view.width && store)
                out[row + x + i] = lanes.lane[i];
            else if (present && x + i < out_view.width)
                lanes.lane[i] = out[row + x + i];
        }
        sums[k] = lanes.all;
    }
}

/* In add_views, `out` holds the slices from `first` on. Each sum goes on from its stored value, view by
 * view, so that the bits do not depend on how the views are batched. */
#ifdef BF_CPU

/* An item sums LANES x TILE x DEPTH voxels, whose shadow on a view stays in the core's cache. */
kernel void add_views(global const float4 *cells, int4 window, global const Projection *projections, int views,
                      BF_OUT(out), int first)
{
    const int x = LANES * get_global_id(0), top = TILE * get_global_id(1), rows = min(out_view.rows - top, TILE);
    const int z = (first / DEPTH + (int)get_global_id(2)) * DEPTH;
    const int begin = max(first - z, 0), end = min(first + out_view.count * out_view.depth - z, DEPTH);
    const Floats columns = (float)x + (float8)(0, 1, 2, 3, 4, 5, 6, 7);
    Floats sums[TILE][DEPTH];

    for (int y = 0; y < rows; y++)
        move_sums(sums[y], out, out_view, x, top + y, z - first, false);
    for (int view = 0; view < views; view++, cells += (window.x + BORDER) * (window.w + BORDER)) {
        const Projection p = projections[(SCAN ? (long)(z - first) * views : 0) + view];
        for (int y = 0; y < rows; y++) {
            const Column column = column_at(p, columns, out_view.row + top + y, SCAN ? 0 : z);
            for (int k = begin; k < end; k++)
                sums[y][k] = add_sample(sums[y][k], sample_of(p, column, k), cells, window);
        }
    }
    for (int y = 0; y < rows; y++)
        move_sums(sums[y], out, out_view, x, top + y, z - first, true);
}

#else

#define GROUP (TILE * TILE)
#define MOST_VIEWS 128

/* A deep block's shadow on each projection is staged in local memory. volume.c knows these sizes. */
#define STAGED (DEPTH >= 16)
#define COLUMNS 32
#define ROWS (RUNS ? 48 : 32)
#define PITCH (RUNS ? 40 : 36) /* so that neighbouring rows lie in different banks */
#define ROWS_AT_ONCE (GROUP / COLUMNS)
#define FETCHES (ROWS / ROWS_AT_ONCE)
#define SPARE (RUNS ? 2 * PITCH : 0) /* cells on each side of the tiles, which a run may load but never uses */

/* The first cell and the number of columns and rows that the group's block touches. It has no columns if
 * it is too large, or if rounding could carry a sample out of it. */
int4 shadow_of(Projection p, float x, float y, float z)
{
    const float4 far = (float4)(x + TILE, y + TILE, z + DEPTH, 1);
    const float size = dot(fabs(p.u) + fabs(p.v), far), w_size = dot(fabs(p.w), far);
    float2 low = INFINITY, high = -INFINITY;
    bool sure = true;

    for (int corner = 0; corner < 8; corner++) {
        const float4 at = far - (float4)(corner & 1 ? TILE : 1, corner & 2 ? TILE : 1, corner & 4 ? DEPTH : 1, 0);
        const float w = dot(p.w, at);
        const float2 place = (float2)(dot(p.u, at), dot(p.v, at)) / (float2)(w, FAN ? 1 : w);
        sure &= w > 0 && size * w_size < 1e5f * w * w;
        low = fmin(low, rint(place - 0.25f));
        high = fmax(high, rint(place + 0.25f));
    }
    low.y -= RUNS;
    return sure && all(high - low < (float2)(COLUMNS, ROWS)) ? convert_int4((float4)(low, high - low + 1)) : 0;
}

/* Whether the shadow has this item's nth cell. */
bool has_cell(int4 shadow, int item, int n)
{
    return item % COLUMNS < shadow.z && item / COLUMNS + ROWS_AT_ONCE * n < shadow.w;
}

/* Cells beyond the border equal those on it. */
INLINE void fetch(Cell *fetched, global const Cell *cells, int4 window, int4 shadow, int item)
{
    const int column = clamp(shadow.x + item % COLUMNS + 1, 0, window.x + BORDER - 1);
    const int top = shadow.y + 1 - window.z, pitch = window.x + BORDER;

#pragma unroll
    for (int n = 0; n < FETCHES; n++) {
        const int row = clamp(top + item / COLUMNS + ROWS_AT_ONCE * n, 0, window.w + BORDER - 1);
        if (has_cell(shadow, item, n))
            fetched[n] = cells[(uint)(row * pitch + column)];
    }
}

#if RUNS
#include "runs.cl"
#else
/* The place is counted in bytes, which saves an instruction for each sample. */
INLINE float add_staged(float sum, Sample sample, local const float4 *tile, uint corner)
{
    const uint place = as_uint(sample.v + ROUNDER) * (16 * PITCH) + ((as_uint(sample.u + ROUNDER) - corner) << 4);
    const float4 cell = *(local const float4 *)((local const char *)tile + place);
    return add_patch(sum, sample, cell.s0, cell.s1, cell.s2, cell.s3);
}
#endif

/* A group sums a block of TILE x TILE x DEPTH voxels, and fetches the next view's shadow meanwhile. Eight
 * neighbouring items cover 4 x 2 pixels, whose cells lie in different banks. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void add_views(global const Cell *cells, int4 window,
                                                                         global const Projection *projections,
                                                                         int views, BF_OUT(out), int first)
{
    local Cell tiles[STAGED ? 2 * ROWS * PITCH + 2 * SPARE : 1];
    local int4 shadows[MOST_VIEWS + 1];
    local uint corners[MOST_VIEWS + 1];
    const int item = get_local_id(0), left = TILE * get_group_id(0), top = TILE * get_group_id(1);
    const int x = left + (item & 1) + (item >> 1 & 2) + (item >> 2 & 4) + (item >> 3 & 8);
    const int y = top + (item >> 1 & 1) + (item >> 2 & 2) + (item >> 3 & 4) + (item >> 4 & 8);
    const int z = (first / DEPTH + (int)get_group_id(2)) * DEPTH;
    const int view_cells = (window.x + BORDER) * (window.w + BORDER);
    Cell fetched[FETCHES] = {0};
    float sums[DEPTH];

    projections += SCAN ? (long)(z - first) * views : 0;
    if (STAGED && item <= views) {
        shadows[item] = item < views ? shadow_of(projections[item], left, out_view.row + top, z) : 0;
        corners[item] = corner_of(shadows[item].x, shadows[item].y, PITCH);
    }
    move_sums(sums, out, out_view, x, y, z - first, false);
    if (STAGED) {
        barrier(CLK_LOCAL_MEM_FENCE);
        fetch(fetched, cells, window, shadows[0], item);
    }
    for (int view = 0; view < views; view++, cells += view_cells) {
        const Projection p = projections[view];
        const int4 shadow = STAGED ? shadows[view] : 0;
        const Column column = column_at(p, x, out_view.row + y, SCAN ? 0 : z);
        local Cell *tile = tiles + SPARE + (STAGED ? view % 2 * ROWS * PITCH : 0);

        if (STAGED) {
#pragma unroll
            for (int n = 0; n < FETCHES; n++)
                if (RUNS || has_cell(shadow, item, n))
                    tile[(item / COLUMNS + ROWS_AT_ONCE * n) * PITCH + item % COLUMNS] = fetched[n];
            fetch(fetched, cells + view_cells, window, shadows[view + 1], item);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
#if RUNS
        add_in_runs(sums, p, column, cells, window, tile, corners[view], shadow.z != 0);
#else
        if (shadow.z) {
            const uint corner = corners[view];
#pragma unroll
            for (int k = 0; k < DEPTH; k++)
                sums[k] = add_staged(sums[k], sample_of(p, column, k), tile, corner);
        } else {
#pragma unroll
            for (int k = 0; k < DEPTH; k++)
                sums[k] = add_sample(sums[k], sample_of(p, column, k), cells, window);
        }
#endif
    }
    move_sums(sums, out, out_view, x, y, z - first, true);
}

#endif
