/* What the projectors for an upright and a tilted axis share.
 *
 * The rays of one detector column are a line, with three zeros on each side. LANES neighbours in a line, or in a run of
 * z, work together: on a GPU as items, on a CPU as one vector. Each takes EACH of them, LANES apart.
 */
#include "rays-pair.cl"

#define INLINE __attribute__((always_inline))

/* ray-forms.c explains it. */
typedef struct {
    float4 u, v, w;
    float4 n, a, da, b, db;
    float2 reach;
    float bend, unused;
    int drive, column_taps, row_taps, padding;
} View;

uint line_at(Pair pair, int view, int column)
{
    return (view * pair.columns + column) * (uint)(pair.rows + 6) + 3;
}

/* Adding this rounds to a whole number, which then stands in the low bits. Conversions are slower. */
#define ROUNDER 0x1.8p23f

#if defined(BF_CPU) && LANES > 1
typedef float8 Floats;
typedef uint8 Indices;
#define BITS as_uint8
#define FIRST_LANE ((int)get_global_id(0) * LANES * EACH)
#define LANE_OFFSETS ((float8)(0, 1, 2, 3, 4, 5, 6, 7))

INLINE Floats least(Floats a, Floats b)
{
    return a < b ? a : b;
}

INLINE Floats most(Floats a, Floats b)
{
    return a > b ? a : b;
}

INLINE float lowest(Floats a)
{
    const float4 b = fmin(a.lo, a.hi);
    return fmin(fmin(b.x, b.y), fmin(b.z, b.w));
}

INLINE Floats load(global const float *p, Indices at)
{
    return (float8)(p[at.s0], p[at.s1], p[at.s2], p[at.s3], p[at.s4], p[at.s5], p[at.s6], p[at.s7]);
}

/* The floats at `at` and after it. Lanes mostly follow each other, and then two loads do. */
INLINE void load_two(global const float *p, Indices at, Floats *first, Floats *second)
{
    if (at.s7 - at.s0 == 7 && at.s3 - at.s0 == 3 && at.s1 - at.s0 == 1 && at.s2 - at.s0 == 2 && at.s4 - at.s0 == 4 &&
        at.s5 - at.s0 == 5 && at.s6 - at.s0 == 6) {
        *first = vload8(0, p + at.s0);
        *second = vload8(0, p + at.s0 + 1);
        return;
    }
    const float8 low = (float8)(vload2(0, p + at.s0), vload2(0, p + at.s1), vload2(0, p + at.s2), vload2(0, p + at.s3));
    const float8 high =
        (float8)(vload2(0, p + at.s4), vload2(0, p + at.s5), vload2(0, p + at.s6), vload2(0, p + at.s7));
    *first = (float8)(low.even, high.even);
    *second = (float8)(low.odd, high.odd);
}

/* Adds to the lanes' floats from `first` on, but to none from `end` on. */
INLINE void add_to(global float *p, int first, int end, Floats values)
{
    const union {
        Floats all;
        float lane[LANES];
    } lanes = {values};
    for (int i = 0; i < LANES && first + i < end; i++)
        p[first + i] += lanes.lane[i];
}
#else
typedef float Floats;
typedef uint Indices;
#define BITS as_uint
#define FIRST_LANE ((int)get_group_id(0) * LANES * EACH + (int)get_local_id(0))
#define LANE_OFFSETS 0.0f
#define least fmin
#define most fmax
#define lowest(a) (a)

INLINE Floats load(global const float *p, Indices at)
{
    return p[at];
}

INLINE void load_two(global const float *p, Indices at, Floats *first, Floats *second)
{
    p += at;
    *first = p[0];
    *second = p[1];
}

INLINE void add_to(global float *p, int first, int end, Floats values)
{
    if (first < end)
        p[first] += values;
}
#endif

INLINE Floats within(Floats value, float low, float high)
{
    return least(most(value, (Floats)low), (Floats)high);
}

INLINE Floats tent(Floats distance)
{
    return most(1 - fabs(distance), (Floats)0);
}

/* The planes t in which `start + t * step` may lie between `low` and `high` begin here. */
INLINE Floats entering(Floats start, Floats step, float low, float high)
{
    const Floats safe = fabs(step) > 1e-9f ? step : (Floats)1e-9f;
    return least((low - start) / safe, (high - start) / safe) - 1;
}

INLINE Floats leaving(Floats start, Floats step, float low, float high)
{
    return -entering(start, -step, low, high);
}

/* The length of a ray from one plane to the next. Each of the two files has its own. */
float ray_length(global const float *aims, Pair pair, int view, int column, int row);

/* An item has a place in a line, a column and a view. */
kernel void to_lines(global const float *aims, Pair pair, global const float *pixels, global float *lines)
{
    const int row = (int)get_global_id(0) - 3, column = get_global_id(1), view = get_global_id(2);

    if (row >= pair.rows + 3 || column >= pair.columns)
        return;
    const float value = row >= 0 && row < pair.rows ? pixels[(view * pair.rows + row) * pair.columns + column] : 0;
    lines[line_at(pair, view, column) + row] =
        value != 0 && isfinite(value) ? value * ray_length(aims, pair, view, column, row) : 0;
}

kernel void from_lines(global const float *aims, Pair pair, global const float *lines, global float *pixels)
{
    const int row = get_global_id(0), column = get_global_id(1), view = get_global_id(2);

    if (row < pair.rows && column < pair.columns)
        pixels[(view * pair.rows + row) * pair.columns + column] =
            lines[line_at(pair, view, column) + row] * ray_length(aims, pair, view, column, row);
}
