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
    for (int view = 0; view < views; view++, cells += pitch_of(window) * (window.w + BORDER)) {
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

#elif RUNS
#include "runs.cl"
#else
#include "patches.cl"
#endif
