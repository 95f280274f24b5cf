/* Where a voxel lies on a projection, and the value there. volume.cl explains the macros.
 *
 * `window` holds a projection's width and height, and the first and number of the rows present.
 */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

/* Cells have so many more rows than the projection. */
#define BORDER 3

/* They begin two columns early and end at least as late, so that a row's first and last pair lie outside. */
int pitch_of(int4 window)
{
    return (window.x + 6) & ~1;
}

typedef struct {
    float4 u, v, w, d;
} Projection;

#if RUNS
typedef float2 Cell;
#else
typedef float4 Cell;
#endif

float pixel_at(global const float *rows, int4 window, int x, int y, int interleave, int mode)
{
    x = bf_address(x, window.x, mode);
    y = bf_address(y, window.y, mode);
    return x < 0 || y < 0 ? 0 : rows[((long)clamp(y - window.z, 0, window.w - 1) * window.x + x) * interleave];
}

/* Cell (x, y) is the bilinear patch around the corner that pixel (x, y) shares with (x - 1, y - 1):
 * its value there, both slopes and the twist. So a sample takes one load. Cells begin at (-2, -1).
 * With RUNS it is just the value and the slope between the two pixels of row y. */
kernel void make_cells(BF_IN(in), global Cell *cells, int4 window, int interleave, int mode)
{
    const int column = get_global_id(0), row = get_global_id(1), view = get_global_id(2);
    const int x = column - 2, y = window.z + row - 1;

    if (column >= pitch_of(window) || row >= window.w + BORDER)
        return;
    global const float *rows = BF_ROW(in, view, 0, in_view.row);
    const float c = pixel_at(rows, window, x - 1, y, interleave, mode);
    const float d = pixel_at(rows, window, x, y, interleave, mode);
#if RUNS
    const Cell cell = (float2)(0.5f * (c + d), d - c);
#else
    const float a = pixel_at(rows, window, x - 1, y - 1, interleave, mode);
    const float b = pixel_at(rows, window, x, y - 1, interleave, mode);
    const Cell cell = (float4)(0.25f * ((a + b) + (c + d)), 0.5f * ((b - a) + (d - c)), 0.5f * ((c - a) + (d - b)),
                               (d - c) - (b - a));
#endif
    cells[((long)view * (window.w + BORDER) + row) * pitch_of(window) + column] = cell;
}

/* A CPU's work item takes eight neighbours in a row as a vector. */
#ifdef BF_CPU
#define LANES 8
typedef float8 Floats;
typedef uint8 Indices;
#define BITS as_uint8

Floats within(Floats value, float low, float high)
{
    const Floats raised = value > low ? value : low;
    return raised < high ? raised : high;
}
#else
#define LANES 1
typedef float Floats;
typedef uint Indices;
#define BITS as_uint

Floats within(Floats value, float low, float high)
{
    return fmin(fmax(value, low), high);
}
#endif

#define INLINE __attribute__((always_inline))

typedef struct {
    Floats u, v, weight;
} Sample;

Floats form_at(float4 form, Floats x, float y, float z)
{
    return fma(x, (Floats)form.x, (Floats)fma(y, form.y, fma(z, form.z, form.w)));
}

/* The four forms at the first voxel of an item's column. */
typedef struct {
    Floats u, v, w, d;
    Floats zoom, weight;
} Column;

/* A GPU's own is good to the last bit, and has no cases for huge and tiny numbers. */
#if RUNS
#define INVERSE native_recip
#else
#define INVERSE(x) (1 / (x))
#endif

/* Without a branch, which NVIDIA's compiler would repeat for every slice. */
Floats weight_at(Floats d)
{
    return select((Floats)0, INVERSE(d * d), isgreater(d, (Floats)0));
}

INLINE Column column_at(Projection p, Floats x, float y, float z)
{
    const Floats w = form_at(p.w, x, y, z), d = form_at(p.d, x, y, z);
    const Column column = {form_at(p.u, x, y, z), form_at(p.v, x, y, z), w, d, INVERSE(w), weight_at(d)};
    return column;
}

/* Of the voxel k slices down the column. With UPRIGHT, all but one operation leaves a loop over k. */
INLINE Sample sample_of(Projection p, Column c, int k)
{
    const Floats step = (float)k;
#if FAN
    const Sample sample = {c.u * c.zoom, fma(step, (Floats)p.v.z, c.v), c.weight};
#elif UPRIGHT
    const Sample sample = {c.u * c.zoom, fma(step, p.v.z * c.zoom, c.v * c.zoom), c.weight};
#else
    const Floats zoom = 1 / fma(step, (Floats)p.w.z, c.w);
    const Sample sample = {fma(step, (Floats)p.u.z, c.u) * zoom, fma(step, (Floats)p.v.z, c.v) * zoom,
                           weight_at(fma(step, (Floats)p.d.z, c.d))};
#endif
    return sample;
}

Floats wrapped(Floats place, float size)
{
    if (WRAP == BF_ADDRESS_REPEAT)
        return place - size * floor(place / size);
    if (WRAP == BF_ADDRESS_MIRROR)
        return fabs(place - 2 * size * floor(place / (2 * size) + 0.5f));
    return place;
}

/* Adding this rounds to a whole number, which then stands in the low bits. Conversions are slower. */
#define ROUNDER 0x1.8p23f

/* Subtracted from the bits of row * pitch + column, it gives the index in an array of cells that
 * begins with (left, top). */
uint corner_of(int left, int top, uint pitch)
{
    return (as_uint(ROUNDER) + top) * pitch + as_uint(ROUNDER) + left;
}

#if !RUNS
Floats add_patch(Floats sum, Sample sample, Floats value, Floats across, Floats down, Floats twist)
{
    const Floats s = sample.u - ((sample.u + ROUNDER) - ROUNDER), t = sample.v - ((sample.v + ROUNDER) - ROUNDER);
    return fma(sample.weight, fma(t, fma(s, twist, down), fma(s, across, value)), sum);
}

INLINE Floats add_sample(Floats sum, Sample sample, global const float4 *cells, int4 window)
{
    sample.u = within(wrapped(sample.u, window.x), -1, window.x + 1);
    sample.v = within(wrapped(sample.v, window.y), window.z - 1, window.z + window.w + 1);
    const uint pitch = pitch_of(window);
    const Indices at =
        BITS(sample.v + ROUNDER) * pitch + (BITS(sample.u + ROUNDER) - corner_of(-2, window.z - 1, pitch));
#ifdef BF_CPU
    const float8 a = (float8)(cells[at.s0], cells[at.s4]), b = (float8)(cells[at.s1], cells[at.s5]);
    const float8 c = (float8)(cells[at.s2], cells[at.s6]), d = (float8)(cells[at.s3], cells[at.s7]);
#define TERM(m, n) (float8)(a.m, b.m, c.m, d.m, a.n, b.n, c.n, d.n)
    return add_patch(sum, sample, TERM(s0, s4), TERM(s1, s5), TERM(s2, s6), TERM(s3, s7));
#else
    const float4 cell = cells[at];
    return add_patch(sum, sample, cell.s0, cell.s1, cell.s2, cell.s3);
#endif
}
#endif
