/* Fourier projection: each step of gridding.cl transposed, in the reverse order. */
#include "gridding-window.cl"

/* Divides pairs of slices by the window's transform, and puts them around the origin of empty grids. */
kernel void embed(BF_IN(in), global const float *correction, global float2 *grids, int side)
{
    const int column = get_global_id(0), row = get_global_id(1), pair = get_global_id(2);
    const int i = column < side / 2 ? column : column - side, j = row < side / 2 ? row : row - side;
    const int x = i + in_view.width / 2, y = j + in_view.height / 2;
    float2 value = 0;

    if (column >= side || row >= side)
        return;
    if (x >= 0 && x < in_view.width && y >= 0 && y < in_view.height) {
        value.x = BF_ROW(in, 2 * pair, 0, y)[x];
        value.y = 2 * pair + 1 < in_view.count ? BF_ROW(in, 2 * pair + 1, 0, y)[x] : 0;
        value = select((float2)0, value, isfinite(value)) * (correction[abs(i)] * correction[abs(j)]);
    }
    grids[((long)pair * side + row) * side + column] = value;
}

/* Takes each sample of each view's spectrum from the 4 x 4 cells around it. */
kernel void interpolate(global const float2 *grids, int side, int pairs, global const float4 *rays,
                        global const Phase *phases, global const float *gain, int length, int n_views,
                        global float2 *rows)
{
    const int k = (int)get_global_id(0) - length / 2, view = get_global_id(1);
    float2 weights[4];
    int2 cells[4];

    if (k >= length / 2 || view >= n_views)
        return;
    const float2 ray = rays[view].xy, first = floor(ray * k) - 1;
    const Phase phase = phases[view];
    const float2 factor = factor_of(phase, k, length, gain);
#pragma unroll
    for (int n = 0; n < 4; n++) {
        const int2 cell = convert_int2(first) + n;
        weights[n] = windows(fma(ray, (float2)-k, first + n));
        cells[n] = select(cell, cell + side, cell < 0);
    }
    for (int pair = 0; pair < pairs; pair++, grids += (long)side * side) {
        float2 sum = 0;
#pragma unroll
        for (int y = 0; y < 4; y++) {
            global const float2 *row = grids + (long)cells[y].y * side;
            float2 across = 0;
#pragma unroll
            for (int x = 0; x < 4; x++)
                across = fma(row[cells[x].x], weights[x].x, across);
            sum = fma(across, weights[y].y, sum);
        }
        rows[((long)pair * n_views + phase.source) * length + (k & (length - 1))] =
            (float2)(sum.x * factor.x + sum.y * factor.y, sum.y * factor.x - sum.x * factor.y);
    }
}

/* Each pair of sinograms is at the start of complex rows. */
kernel void cut_rows(global const float2 *rows, int length, BF_OUT(out))
{
    const int x = get_global_id(0), view = get_global_id(1), pair = get_global_id(2);

    if (x >= out_view.width || view >= out_view.height)
        return;
    const float2 value = rows[((long)pair * out_view.height + view) * length + x];
    BF_ROW(out, 2 * pair, 0, view)[x] = value.x;
    if (2 * pair + 1 < out_view.count)
        BF_ROW(out, 2 * pair + 1, 0, view)[x] = value.y;
}
