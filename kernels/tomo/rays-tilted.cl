/* Joseph's method for a tilted axis. All rays of a view cross the planes of one axis; see ray-forms.c. */
#include "rays.cl"

INLINE Floats at_pixel(float4 form, Floats column, Floats row)
{
    return fma(row, (Floats)form.y, fma(column, (Floats)form.x, (Floats)form.z));
}

float ray_length(global const float *views, Pair pair, int view, int column, int row)
{
    global const View *own = (global const View *)views + pair.first_view + view;
    const float4 pixel = (float4)(column - pair.columns / 2, row - pair.rows / 2, 1, 0);
    const float n = dot(own->n, pixel), a = dot(own->da, pixel) / n, b = dot(own->db, pixel) / n;
    return sqrt(1 + a * a + b * b);
}

/* x, y and z in the order of the view's axes. */
#define IN_ORDER(vector, drive) ((drive) == 0 ? (vector) : (drive) == 1 ? (vector).yzxw : (vector).zxyw)

/* The two voxels around a place on one axis. Those outside the page have no weight. */
typedef struct {
    Floats near, far;
    Indices near_at, far_at;
} Taps;

INLINE Taps taps_at(Floats place, float low, float high, uint stride)
{
    const Floats whole = (within(place, low - 2, high + 2) - 0.5f + ROUNDER) - ROUNDER;
    const Floats near = within(whole, low, high), far = within(whole + 1, low, high);
    const Taps taps = {near == whole ? tent(place - near) : (Floats)0, far == whole + 1 ? tent(place - far) : (Floats)0,
                       (BITS(near + ROUNDER) - as_uint(ROUNDER)) * stride,
                       (BITS(far + ROUNDER) - as_uint(ROUNDER)) * stride};
    return taps;
}

/* An item has some rows, a view and a column. */
kernel void project(global const View *views, Pair pair, global const float *voxels, global float *lines)
{
    const int view = get_global_id(1), column = get_global_id(2);

    if (view >= pair.views || column >= pair.columns)
        return;
    global const View *own = views + pair.first_view + view;
    const uint pitch = pitch_of(pair), layer = pair.width * pitch;
    const uint4 strides = IN_ORDER((uint4)(pitch, layer, 1, 0), own->drive);
    const float4 low = IN_ORDER((float4)(0, pair.top, 0, 0), own->drive);
    const float4 high = IN_ORDER((float4)(pair.width, pair.bottom, pair.depth, 0), own->drive) - 1;

    for (int first_row = FIRST_LANE; first_row < min(FIRST_LANE + LANES * EACH, pair.rows); first_row += LANES) {
        const Floats u = column - pair.columns / 2;
        const Floats v = least((float)first_row + LANE_OFFSETS, (Floats)(pair.rows - 1)) - pair.rows / 2;
        const Floats n = at_pixel(own->n, u, v);
        const Floats a = at_pixel(own->a, u, v) / n, da = at_pixel(own->da, u, v) / n;
        const Floats b = at_pixel(own->b, u, v) / n, db = at_pixel(own->db, u, v) / n;
        const float begin =
            lowest(most(entering(a, da, low.y - 1, high.y + 1), entering(b, db, low.z - 1, high.z + 1)));
        const float end = -lowest(-least(leaving(a, da, low.y - 1, high.y + 1), leaving(b, db, low.z - 1, high.z + 1)));
        Floats sum = 0;

        for (float t = fmax(ceil(begin), low.x); t <= fmin(end, high.x); t++) {
            const uint plane = (int)t * strides.x - pair.top * layer + BEFORE;
            const Taps p = taps_at(fma((Floats)t, da, a), low.y, high.y, strides.y);
            const Taps q = taps_at(fma((Floats)t, db, b), low.z, high.z, strides.z);
            const Indices near = p.near_at + plane, far = p.far_at + plane;
            sum = fma(p.near, fma(q.near, load(voxels, near + q.near_at), q.far * load(voxels, near + q.far_at)), sum);
            sum = fma(p.far, fma(q.near, load(voxels, far + q.near_at), q.far * load(voxels, far + q.far_at)), sum);
        }
        add_to(lines + line_at(pair, view, column), first_row, pair.rows, sum);
    }
}

INLINE Floats at_voxel(float4 form, float x, float y, Floats z)
{
    return fma(z, (Floats)form.z, (Floats)fma(x, form.x, fma(y, form.y, form.w)));
}

/* A linear form of the pixel, for each voxel. */
typedef struct {
    Floats column, row, one;
} Form;

/* Divided by n, it says how far a ray passes from `place` in plane t. */
INLINE Form miss_of(float4 start, float4 step, float4 n, Floats t, Floats place)
{
    const Form form = {fma(t, (Floats)step.x, fma(place, (Floats)-n.x, (Floats)start.x)),
                       fma(t, (Floats)step.y, fma(place, (Floats)-n.y, (Floats)start.y)),
                       fma(t, (Floats)step.z, fma(place, (Floats)-n.z, (Floats)start.z))};
    return form;
}

INLINE Floats add_view(Floats sum, global const View *own, Pair pair, global const float *lines, float x, float y,
                       Floats z)
{
    const int drive = own->drive;
    const Floats t = drive == 0 ? (Floats)x : drive == 1 ? (Floats)y : z;
    const Form a = miss_of(own->a, own->da, own->n, t, drive == 0 ? (Floats)y : drive == 1 ? z : (Floats)x);
    const Form b = miss_of(own->b, own->db, own->n, t, drive == 0 ? z : drive == 1 ? (Floats)x : (Floats)y);
    const float left = -(pair.columns / 2), right = left + pair.columns - 1, top = -(pair.rows / 2);
    const Floats zoom = 1 / at_voxel(own->w, x, y, z);
    const Floats first_u = (at_voxel(own->u, x, y, z) * zoom - own->reach.x + 0.5f + ROUNDER) - ROUNDER;
    const Floats first_v = (at_voxel(own->v, x, y, z) * zoom - own->reach.y + 0.5f + ROUNDER) - ROUNDER;
    const float4 n = own->n;

    for (int i = 0; i < own->column_taps; i++) {
        const Floats u = within(first_u + i, left, right), present = u == first_u + i ? (Floats)1 : (Floats)0;
        const Floats a_there = fma(u, a.column, a.one), b_there = fma(u, b.column, b.one);
        const Indices line = (BITS(u - left + ROUNDER) - as_uint(ROUNDER)) * (pair.rows + 6) + 3 - as_uint(ROUNDER);
        Floats down = 0;
        for (int j = 0; j < own->row_taps; j++) {
            const Floats v = within(first_v + j, top - 1, top + pair.rows), scale = native_recip(at_pixel(n, u, v));
            const Floats weight = tent(fma(v, a.row, a_there) * scale) * tent(fma(v, b.row, b_there) * scale);
            down = fma(weight, load(lines, line + BITS(v - top + ROUNDER)), down);
        }
        sum = fma(present, down, sum);
    }
    return sum;
}

/* An item has some slices, an x and a y of the band. */
kernel void gather(global const View *views, global const float *unused, Pair pair, global const float *lines,
                   global float *voxels)
{
    const int x = get_global_id(1), y = pair.top + get_global_id(2);

    if (x >= pair.width || y >= pair.bottom)
        return;
    for (int first = FIRST_LANE; first < min(FIRST_LANE + LANES * EACH, pair.depth); first += LANES) {
        const Floats z = least((float)first + LANE_OFFSETS, (Floats)(pair.depth - 1));
        Floats sum = 0;
        for (int view = 0; view < pair.views; view++)
            sum = add_view(sum, views + pair.first_view + view, pair, lines + line_at(pair, view, 0) - 3, x, y, z);
        add_to(voxels + run_at(pair, x, y), first, pair.depth, sum);
    }
}
