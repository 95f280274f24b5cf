/* Any beam on a GPU, with a bilinear patch for each sample. For volume.cl. */
#define STAGED (DEPTH >= 16)
#define ROWS 32
#include "shadows.cl"

#define PITCH 36 /* so that neighbouring rows lie in different banks */
#define ROWS_AT_ONCE (GROUP / COLUMNS)
#define FETCHES (ROWS / ROWS_AT_ONCE)

/* Whether the shadow has this item's nth cell. */
bool has_cell(int4 shadow, int item, int n)
{
    return item % COLUMNS < shadow.z && item / COLUMNS + ROWS_AT_ONCE * n < shadow.w;
}

/* Cells beyond the border equal those on it. */
INLINE void fetch(Cell *fetched, global const Cell *cells, int4 window, int4 shadow, int item)
{
    const int top = shadow.y + 1 - window.z, pitch = pitch_of(window);
    const int column = clamp(shadow.x + item % COLUMNS + 2, 0, pitch - 1);

#pragma unroll
    for (int n = 0; n < FETCHES; n++) {
        const int row = clamp(top + item / COLUMNS + ROWS_AT_ONCE * n, 0, window.w + BORDER - 1);
        if (has_cell(shadow, item, n))
            fetched[n] = cells[(uint)(row * pitch + column)];
    }
}

/* The place is counted in bytes, which saves an instruction for each sample. */
INLINE float add_staged(float sum, Sample sample, local const float4 *tile, uint corner)
{
    const uint place = as_uint(sample.v + ROUNDER) * (16 * PITCH) + ((as_uint(sample.u + ROUNDER) - corner) << 4);
    const float4 cell = *(local const float4 *)((local const char *)tile + place);
    return add_patch(sum, sample, cell.s0, cell.s1, cell.s2, cell.s3);
}

/* A group fetches the next view's shadow while it sums this one's. */
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void add_views(global const Cell *cells, int4 window,
                                                                         global const Projection *projections,
                                                                         int views, BF_OUT(out), int first)
{
    local Cell tiles[STAGED ? 2 * ROWS * PITCH : 1];
    local int4 shadows[MOST_VIEWS + 1];
    local uint corners[MOST_VIEWS + 1];
    const int item = get_local_id(0), left = TILE * get_group_id(0), top = TILE * get_group_id(1);
    const int x = left + pixel_of(item).x, y = top + pixel_of(item).y;
    const int z = (first / DEPTH + (int)get_group_id(2)) * DEPTH;
    const int view_cells = pitch_of(window) * (window.w + BORDER);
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
        local Cell *tile = tiles + (STAGED ? view % 2 * ROWS * PITCH : 0);

        if (STAGED) {
#pragma unroll
            for (int n = 0; n < FETCHES; n++)
                if (has_cell(shadow, item, n))
                    tile[(item / COLUMNS + ROWS_AT_ONCE * n) * PITCH + item % COLUMNS] = fetched[n];
            fetch(fetched, cells + view_cells, window, shadows[view + 1], item);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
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
    }
    move_sums(sums, out, out_view, x, y, z - first, true);
}
