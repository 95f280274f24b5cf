/* Joseph's method for an axis that is square to the central ray. All rays of a column then take the same path through
 * x and y, and differ only in z. With FAN they keep their z.
 *
 * A ray rises in stairs: for STAIR planes it keeps the z that it has in their middle. */
#include "rays.cl"

/* In plane t of x, or of y, a column's rays lie at `across` on the other axis, and `spread` slices apart. */
typedef struct {
    float across, across_step, spread, spread_step;
    float along_x, unused[3];
} Aim;

kernel void aim(global const View *views, Pair pair, global Aim *aims)
{
    const int column = get_global_id(0), view = get_global_id(1);

    if (column >= pair.columns || view >= pair.views)
        return;
    const float4 w = views[pair.first_view + view].w;
    const float4 line = fma(w, (float)(pair.columns / 2 - column), views[pair.first_view + view].u);
    const bool along_x = fabs(line.y) >= fabs(line.x);
    const float2 drive = along_x ? (float2)(line.x, w.x) : (float2)(line.y, w.y);
    const float2 other = along_x ? (float2)(line.y, w.y) : (float2)(line.x, w.x);
    const float across = -line.w / other.x, step = -drive.x / other.x;
    const Aim aim = {across, step, FAN ? 1 : fma(across, other.y, w.w), FAN ? 0 : fma(step, other.y, drive.y), along_x};
    aims[view * pair.columns + column] = aim;
}

float ray_length(global const float *aims, Pair pair, int view, int column, int row)
{
    global const Aim *aim = (global const Aim *)aims + view * pair.columns + column;
    const float rise = (row - pair.center_row) * aim->spread_step;
    return sqrt(1 + aim->across_step * aim->across_step + rise * rise);
}

float spread_at(float4 path, int plane)
{
    return fma(plane / STAIR * STAIR + 0.5f * (STAIR - 1), path.w, path.z);
}

/* The way of a column's rays through a page. */
typedef struct {
    float4 path;
    int begin, end; /* planes */
    int low, high;  /* the last voxels across */
    uint plane_step, across_step;
} Walk;

INLINE Walk walk_of(Aim aim, Pair pair)
{
    const bool along_x = aim.along_x != 0;
    const int low = along_x ? pair.top : 0, high = (along_x ? pair.bottom : pair.width) - 1;
    const float first = along_x ? 0 : pair.top, end = along_x ? pair.width : pair.bottom;
    const uint pitch = pitch_of(pair), layer = pair.width * pitch;
    const Walk walk = {(float4)(aim.across, aim.across_step, aim.spread, aim.spread_step),
                       clamp(ceil(lowest(entering(aim.across, aim.across_step, low - 1, high + 1))), first, end),
                       clamp(1 - lowest(-leaving(aim.across, aim.across_step, low - 1, high + 1)), first, end),
                       low,
                       high,
                       along_x ? pitch : layer,
                       along_x ? layer : pitch};
    return walk;
}

/* The two runs of z between which it crosses a plane. One outside the page has no weight. */
typedef struct {
    float near, far;
    uint near_run, far_run;
} Crossing;

INLINE Crossing crossing_at(Walk walk, Pair pair, int plane)
{
    const float across = fma((float)plane, walk.path.y, walk.path.x), whole = floor(across);
    const int index = (int)whole;
    const uint start = plane * walk.plane_step + run_at(pair, 0, 0);
    const Crossing crossing = {index >= walk.low && index <= walk.high ? 1 - (across - whole) : 0,
                               index >= walk.low - 1 && index < walk.high ? across - whole : 0,
                               start + clamp(index, walk.low, walk.high) * walk.across_step,
                               start + clamp(index + 1, walk.low, walk.high) * walk.across_step};
    return crossing;
}

/* Adds the `taps` rays of a line, from `skipped` after the first that comes within one slice of each voxel. */
INLINE void add_line(Floats *sums, const Floats *heights, global const float *lines, uint line, Pair pair, float weight,
                     float spread, float zoom, float skipped, int taps)
{
    const float first = pair.center_row - zoom + 0.5f, start = -pair.center_row * spread;

#pragma unroll
    for (int n = 0; n < EACH; n++) {
        const Floats rounded =
            within(fma(heights[n], (Floats)zoom, (Floats)first), -3 - skipped, pair.rows - skipped) + ROUNDER + skipped;
        const Floats distance = fma(rounded - ROUNDER, (Floats)spread, start - heights[n]);
        const Indices at = BITS(rounded) + line;
        Floats a, b;
        load_two(lines, at, &a, &b);
        Floats sum = fma(b, tent(distance + spread), a * tent(distance));
        if (taps == 3)
            sum = fma(load(lines + 2, at), tent(fma((Floats)2, (Floats)spread, distance)), sum);
        sums[n] = fma(sum, (Floats)weight, sums[n]);
    }
}

INLINE void add_rows(Floats *sums, const Floats *heights, global const float *lines, Pair pair, int view, int column,
                     float weight, float spread)
{
    const float zoom = native_recip(spread);
    const uint line = line_at(pair, view, column) - as_uint(ROUNDER);

    if (spread >= 1)
        add_line(sums, heights, lines, line, pair, weight, spread, zoom, 0, 2);
    else if (spread >= 0.6667f)
        add_line(sums, heights, lines, line, pair, weight, spread, zoom, 0, 3);
    else
        for (float skipped = 0; weight > 0 && skipped < 2 * zoom; skipped += 3)
            add_line(sums, heights, lines, line, pair, weight, spread, zoom, skipped, 3);
}

/* The first and the last column whose rays may touch the voxels at (x, y). */
INLINE int2 columns_at(global const View *view, Pair pair, float x, float y)
{
    const float4 u = view->u, w = view->w;
    const float zoom = native_recip(fma(x, w.x, fma(y, w.y, w.w))), place = fma(x, u.x, fma(y, u.y, u.w)) * zoom;
    const float reach = fmax(fabs(fma(-place, w.x, u.x)), fabs(fma(-place, w.y, u.y))) * zoom * view->bend;
    const float centre = place + pair.columns / 2;

    return (int2)((int)ceil(fmax(centre - reach, 0)), (int)floor(fmin(centre + reach, pair.columns - 1)));
}

/* Of those voxels in a column's rays. */
INLINE float weight_at(float4 path, bool along_x, float x, float y)
{
    return fmax(1 - fabs(fma(along_x ? x : y, path.y, path.x) - (along_x ? y : x)), 0);
}
