/* An upright column of voxels moves down a projection by about one row for each slice. So a run of them shares its
 * rows, each of which is loaded once, and local memory has less to deliver. For volume.cl, on a GPU. */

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
                             : rows.cells[clamp(row, 0, rows.window.w + BORDER - 1) * (rows.window.x + BORDER)];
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
        const float place = fma((float)start, drift + 1, top);
        const float first = fma(0.5f * (length - 1), drift, place) + ROUNDER,
                    off = (place - (first - ROUNDER)) * weight;
        float before = row_of(rows, first, -1, staged), own = row_of(rows, first, 0, staged);
#pragma unroll
        for (int k = 0; k < length; k++) {
            const float after = row_of(rows, first, k + 1, staged), lean = fma((float)k, gain, off);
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

    if (fabs(drift) < 0.14f)
        add_runs(sums, rows, top, drift, first.weight, 8, staged);
    else if (fabs(drift) < 0.33f)
        add_runs(sums, rows, top, drift, first.weight, 4, staged);
    else
        add_runs(sums, rows, top, drift, first.weight, 1, staged);
}

INLINE void add_in_runs(float *sums, Projection p, Column column, global const Cell *cells, int4 window,
                        local const Cell *tile, uint corner, bool staged)
{
    Sample first = sample_of(p, column, 0);
    const float step = FAN ? p.v.z : p.v.z * column.zoom, rounded = first.u + ROUNDER;
    Rows rows = {tile, as_uint(rounded) - corner, cells, window, first.u - (rounded - ROUNDER)};

    if (staged) {
        add_column(sums, first, step, rows, true);
    } else if (first.weight > 0) {
        first.u = within(first.u, -1, window.x + 1);
        first.v = within(first.v, -2e6f, 2e6f);
        rows.cells += (int)rint(first.u) + 1;
        rows.across = first.u - rint(first.u);
        add_column(sums, first, within(step, -1e4f, 1e4f), rows, false);
    }
}
