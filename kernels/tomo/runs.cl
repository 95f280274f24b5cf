/* An upright column of voxels moves down a projection by about one row for each slice. So a run of them shares its
 * rows, each of which is loaded once, and local memory has less to deliver. For volume.cl, on a GPU. */
#define ROWS 48
#include "shadows.cl"

#define PITCH 40          /* so that neighbouring rows lie in different banks */
#define SPARE (2 * PITCH) /* cells on each side of the tiles, which a run may load but never uses */
#define PAIRS (COLUMNS / 2)
#define ROWS_AT_ONCE (GROUP / PAIRS)
#define FETCHES (ROWS / ROWS_AT_ONCE)

/* Where the rows come from: a tile in local memory, or else the projection itself. */
typedef struct {
    local const Cell *tile;
    uint corner;              /* added to the bits of a rounded row times PITCH, it gives the cell in the tile */
    global const Cell *cells; /* at the column */
    int4 window;
    float across; /* from the cell's middle */
} Rows;

/* `first` has ROUNDER added. */
INLINE float row_of(Rows rows, float first, int n, bool staged)
{
    const int row = (int)(as_uint(first) - as_uint(ROUNDER)) + n + 1 - rows.window.z;
    const Cell cell = staged ? (rows.tile + (int)(as_uint(first) * PITCH + rows.corner))[n * PITCH]
                             : rows.cells[clamp(row, 0, rows.window.w + BORDER - 1) * pitch_of(rows.window)];
    return fma(rows.across, cell.y, cell.x);
}

/* `top` is the first voxel's row, with a pixel's centre at a whole number, and `drift` what each slice adds beyond one
 * row. No voxel of a run may lie more than one row from its own. A row that is loaded but not chosen may hold anything.
 */
INLINE void add_runs(float *sums, Rows rows, float top, float drift, float weight, int length, bool staged)
{
    const float gain = drift * weight;

#pragma unroll
    for (int start = 0; start < DEPTH; start += length) {
        const float place = start ? fma((float)start, drift + 1, top) : top;
        const float first = fma(0.5f * (length - 1), drift, place) + ROUNDER,
                    off = (place - (first - ROUNDER)) * weight;
        float before = row_of(rows, first, -1, staged), own = row_of(rows, first, 0, staged);
#pragma unroll
        for (int k = 0; k < length; k++) {
            const float after = row_of(rows, first, k + 1, staged), lean = k ? fma((float)k, gain, off) : off;
            sums[start + k] =
                fma(fabs(lean), lean < 0 ? before : after, fma(weight - fabs(lean), own, sums[start + k]));
            before = own;
            own = after;
        }
    }
}

/* The arithmetic depends on the voxel alone, and not on its tile, so that the bits do not depend on the part. */
INLINE void add_column(float *sums, Sample first, float step, Rows rows, bool staged)
{
    const float drift = step - 1, top = first.v - 0.5f;

    if (fabs(drift) < 0.066f)
        add_runs(sums, rows, top, drift, first.weight, 16, staged);
    else if (fabs(drift) < 0.14f)
        add_runs(sums, rows, top, drift, first.weight, 8, staged);
    else if (fabs(drift) < 0.33f)
        add_runs(sums, rows, top, drift, first.weight, 4, staged);
    else
        add_runs(sums, rows, top, drift, first.weight, 1, staged);
}

/* A view as a block sees it. The forms hold the factors of x and y and the constant, at the block's first slice. */
typedef struct {
    float4 u; /* and as its last, the tile's corner */
    float4 v; /* and the factor of z */
    float4 w, d;
} View;

float4 form_in_slice(float4 form, float z, float last)
{
    return (float4)(form.xy, fma(z, form.z, form.w), last);
}

float form_on_plane(float4 form, float2 at)
{
    return fma(at.x, form.x, fma(at.y, form.y, form.z));
}

INLINE void add_view(float *sums, View view, float2 at, global const Cell *cells, int4 window, local const Cell *tile,
                     bool staged)
{
    const float zoom = INVERSE(form_on_plane(view.w, at)), down = FAN ? 1 : zoom, step = view.v.w * down;
    Sample first = {form_on_plane(view.u, at) * zoom, form_on_plane(view.v, at) * down,
                    weight_at(form_on_plane(view.d, at))};
    const float rounded = first.u + ROUNDER;
    Rows rows = {tile, as_uint(rounded) - as_uint(view.u.w), cells, window, first.u - (rounded - ROUNDER)};

    if (staged) {
        add_column(sums, first, step, rows, true);
    } else if (first.weight > 0) {
        first.u = within(first.u, -1, window.x + 1);
        first.v = within(first.v, -2e6f, 2e6f);
        rows.cells += (int)rint(first.u) + 2;
        rows.across = first.u - rint(first.u);
        add_column(sums, first, within(step, -1e4f, 1e4f), rows, false);
    }
}

/* An item's pairs of cells in the shadow, from its `place` down. Those beyond the border equal those on it. */
INLINE void fetch(float4 *fetched, global const Cell *cells, int4 window, int4 shadow, int2 place)
{
    const int pairs = pitch_of(window) / 2, top = shadow.y + 1 - window.z + place.y;
    const int rows = 2 * place.x < shadow.z ? shadow.w - place.y : 0;
    const uint column = max(min((shadow.x >> 1) + 1 + place.x, pairs - 1), 0);

#pragma unroll
    for (int n = 0; n < FETCHES; n++) {
        const uint row = max(min(top + ROWS_AT_ONCE * n, window.w + BORDER - 1), 0);
        if (ROWS_AT_ONCE * n < rows)
            fetched[n] = ((global const float4 *)cells)[row * pairs + column];
    }
}

/* A group of GROUP items fetches the next view's shadow while it sums this one's. NVIDIA's compiler would ignore
 * volume.c's limit on registers if the kernel required that size. */
kernel void add_views(global const Cell *cells, int4 window, global const Projection *projections, int count,
                      BF_OUT(out), int first)
{
    local float4 tiles[ROWS * PITCH + SPARE];
    local View views[MOST_VIEWS];
    local int4 shadows[MOST_VIEWS + 1];
    const int item = get_local_id(0), left = TILE * get_group_id(0), top = TILE * get_group_id(1);
    const int x = left + pixel_of(item).x, y = top + pixel_of(item).y;
    const int z = (first / DEPTH + (int)get_group_id(2)) * DEPTH;
    const int view_cells = pitch_of(window) * (window.w + BORDER);
    const int2 place = (int2)((uint)item % PAIRS, (uint)item / PAIRS);
    local float4 *own = tiles + SPARE / 2 + place.y * (PITCH / 2) + place.x;
    /* Else the compiler keeps the addresses of all sums from their loading to their storing. */
    const volatile int plane = z - first;
    float4 fetched[FETCHES] = {0};
    float sums[DEPTH];

    if (item < count) {
        const Projection p = projections[item];
        const int4 shadow = shadows[item] = shadow_of(p, left, out_view.row + top, z);
        views[item] = (View){form_in_slice(p.u, z, as_float(corner_of(shadow.x, shadow.y, PITCH))),
                             form_in_slice(p.v, z, p.v.z), form_in_slice(p.w, z, 0), form_in_slice(p.d, z, 0)};
    } else if (item == count) {
        shadows[item] = 0;
    }
    move_sums(sums, out, out_view, x, y, plane, false);
    barrier(CLK_LOCAL_MEM_FENCE);
    int4 next = shadows[0];
    fetch(fetched, cells, window, next, place);
    for (int view = 0; view < count; view++, cells += view_cells) {
        const int turn = (view & 1) * (ROWS * PITCH / 2);
        const bool staged = next.z != 0;

#pragma unroll
        for (int n = 0; n < FETCHES; n++)
            if (n == 0 || place.y + ROWS_AT_ONCE * n < next.w)
                (own + turn)[n * (ROWS_AT_ONCE * PITCH / 2)] = fetched[n];
        next = shadows[view + 1];
        fetch(fetched, cells + view_cells, window, next, place);
        barrier(CLK_LOCAL_MEM_FENCE);
        add_view(sums, views[view], (float2)(x, out_view.row + y), cells, window,
                 (local const Cell *)(tiles + turn) + SPARE, staged);
    }
    move_sums(sums, out, out_view, x, y, plane, true);
}
