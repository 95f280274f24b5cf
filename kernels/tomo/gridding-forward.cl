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

#define INLINE __attribute__((always_inline))

/* cospi() and sinpi(), which PoCL is slow at, as Taylor series for half the angle. */
INLINE float2 turned(float half_turns)
{
    const float x = (half_turns - 2 * ((0.5f * half_turns + 0x1.8p23f) - 0x1.8p23f)) * M_PI_2_F, q = -x * x;
    const float2 half_way =
        1 + q * ((float2)(1 / 2.f, 1 / 6.f) +
                 q * ((float2)(1 / 24.f, 1 / 120.f) +
                      q * ((float2)(1 / 720.f, 1 / 5040.f) +
                           q * ((float2)(1 / 40320.f, 1 / 362880.f) +
                                q * ((float2)(1 / 3628800.f, 1 / 39916800.f) + q * (float2)(1 / 479001600.f, 0))))));
    const float cosine = half_way.x, sine = half_way.y * x;
    return (float2)(cosine * cosine - sine * sine, 2 * sine * cosine);
}

/* Sample k of a view: its factor, and the 4 x 4 cells around it. */
typedef struct {
    float2 factor;
    int2 first;     /* it may be negative, and the grid is periodic */
    float8 weights; /* of the columns, then of the rows */
} Spot;

INLINE Spot spot_of(float2 ray, Phase phase, int k, int length, global const float *gain)
{
    const float2 first = floor(ray * k) - 1;
    const float8 cells = first.xxxxyyyy + (float8)(0, 1, 2, 3, 0, 1, 2, 3);
    const float8 distance = fma(ray.xxxxyyyy, (float8)-k, cells), s = CLOSENESS(distance);
    const Spot spot = {gain[bin_of(k, length)] * turned(half_turns_of(phase, k, length)), convert_int2(first),
                       WINDOW_AT(s)};
    return spot;
}

INLINE float8 load_cells(global const float2 *row, int first, int side)
{
    if (first >= 0 || first <= -4)
        return vload8(0, (global const float *)(row + bin_of(first, side)));
    return (float8)(row[first + side], row[bin_of(first + 1, side)], row[bin_of(first + 2, side)], row[first + 3]);
}

/* Takes each sample of each view's spectrum from the cells around it. */
kernel void interpolate(global const float2 *grids, int side, int pairs, global const float4 *rays,
                        global const Phase *phases, global const float *gain, int length, int n_views,
                        global float2 *rows)
{
    const int k = (int)get_global_id(0) - length / 2, view = get_global_id(1);

    if (k >= length / 2 || view >= n_views)
        return;
    const Phase phase = phases[view];
    const Spot spot = spot_of(rays[view].xy, phase, k, length, gain);
    const float4 down = spot.weights.hi;
    for (int pair = 0; pair < pairs; pair++, grids += (long)side * side) {
#ifdef BF_CPU
#define ROW(n) load_cells(grids + (long)bin_of(spot.first.y + n, side) * side, spot.first.x, side)
#else
#define CELL(m, n) grids[(long)bin_of(spot.first.y + n, side) * side + bin_of(spot.first.x + m, side)]
#define ROW(n) (float8)(CELL(0, n), CELL(1, n), CELL(2, n), CELL(3, n))
#endif
        const float8 cells =
            (ROW(0) * down.x + ROW(1) * down.y + ROW(2) * down.z + ROW(3) * down.w) * spot.weights.s00112233;
        const float2 sum = (cells.s01 + cells.s23) + (cells.s45 + cells.s67), factor = spot.factor;
        rows[((long)pair * n_views + phase.source) * length + bin_of(k, length)] =
            (float2)(sum.x * factor.x + sum.y * factor.y, sum.y * factor.x - sum.x * factor.y);
    }
}

#ifdef BF_CPU
INLINE void add_cells(global float2 *row, int first, int side, float8 values)
{
    const float8 sums = load_cells(row, first, side) + values;

    if (first >= 0 || first <= -4) {
        vstore8(sums, 0, (global float *)(row + bin_of(first, side)));
        return;
    }
    row[first + side] = sums.s01;
    row[bin_of(first + 1, side)] = sums.s23;
    row[bin_of(first + 2, side)] = sums.s45;
    row[first + 3] = sums.s67;
}

/* Moves the rows out of the way, and empties their place for the grids. */
kernel void move_out(global float *work, long floats, global float *rows, long moved)
{
    const long i = get_global_id(0);

    if (i < moved)
        rows[i] = work[i];
    if (i < floats)
        work[i] = 0;
}

/* The transpose of `interpolate`. A CPU is faster at scattering than at searching for each cell's samples. An item has
 * a band of rows of the empty grids to itself. */
kernel void scatter(global const float2 *rows, global const float4 *rays, global const Phase *phases,
                    global const float *gain, int length, int n_views, global float2 *grids, int side, int pairs,
                    int band)
{
    const int begin = band * get_global_id(0), end = min(begin + band, side), limit = length / 2 - 1;

    /* The band stands for two ranges of the periodic grid. */
    for (int shift = 0; shift <= side; shift += side) {
        const int top = begin - shift, bottom = end - shift;
        for (int view = 0; view < n_views; view++) {
            const float4 ray = rays[view];
            const Phase phase = phases[view];
            const float a = (top - 2.01f) * ray.w, b = (bottom + 1.01f) * ray.w;
            const int last = (int)clamp(fmax(a, b), -limit - 1.0f, (float)limit);
            for (int k = (int)clamp(fmin(a, b), (float)-limit, limit + 1.0f); k <= last; k++) {
                const Spot spot = spot_of(ray.xy, phase, k, length, gain);
                const float down[] = {spot.weights.s4, spot.weights.s5, spot.weights.s6, spot.weights.s7};
                for (int pair = 0; pair < pairs; pair++) {
                    const float2 v = rows[((long)pair * n_views + phase.source) * length + bin_of(k, length)];
                    const float2 value = v.x * spot.factor + v.y * (float2)(-spot.factor.y, spot.factor.x);
                    for (int y = max(spot.first.y, top); y < min(spot.first.y + 4, bottom); y++)
                        add_cells(grids + ((long)pair * side + y + shift) * side, spot.first.x, side,
                                  value.xyxyxyxy * spot.weights.s00112233 * down[y - spot.first.y]);
                }
            }
        }
    }
}
#endif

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
