/* The steps of the solvers, on one page each. */
#include "good-columns.cl"
#include "solve-place.cl"
#include "solve-sums.cl"

/* A ray without a value has no weight. It gets its neighbours' value, for the first back-projection. */
kernel void take_rays(BF_IN(in), BF_IN(given), int has_weights, BF_OUT(measured), BF_OUT(weights))
{
    BF_EACH_PIXEL(in);
    const float value = BF_AT(in, x, y), weight = has_weights ? BF_AT(given, x, y) : 1;

    BF_AT(measured, x, y) = isfinite(value) ? value : filled_in(BF_ROW(in, frame, z, y), x, in_view.width, 0);
    BF_AT(weights, x, y) = isfinite(value) && isfinite(weight) && weight > 0 ? weight : 0;
}

kernel void cut_window(BF_IN(in), int2 corner, float scale, BF_OUT(out))
{
    BF_EACH_PIXEL(out);
    BF_AT(out, x, y) = scale * bf_get(BF_PLANE(in), x + corner.x, y + corner.y, BF_ADDRESS_ZERO);
}

/* ---- The ramp. Two rows share a complex one, and the padding follows them. ---- */

kernel void pack_rows(Place place, global const float *in, global const float *before, global const float *views,
                      int addressing, int length, global float2 *rows)
{
    const int x = get_global_id(0), row = 2 * get_global_id(1), count = place.height * place.count;
    const int column = bf_address(2 * x < length + place.width ? x : x - length, place.width, addressing);
    float2 value = 0;

    if (x >= length || row >= count)
        return;
    if (column >= 0) {
        value.x = views[view_of(place, row)] > 0 ? in[(long)row * place.width + column] : 0;
        value.y =
            row + 1 < count && views[view_of(place, row + 1)] > 0 ? in[(long)(row + 1) * place.width + column] : 0;
        value *= before[column];
    }
    rows[(long)(row / 2) * length + x] = value;
}

kernel void add_rows(Place place, global const float2 *rows, int length, global const float *after,
                     global const float *views, global float *out)
{
    const int x = get_global_id(0), row = 2 * get_global_id(1), count = place.height * place.count;

    if (x >= place.width || row >= count)
        return;
    const float2 value = rows[(long)(row / 2) * length + x] * after[x];
    out[(long)row * place.width + x] += value.x * views[view_of(place, row)];
    if (row + 1 < count)
        out[(long)(row + 1) * place.width + x] += value.y * views[view_of(place, row + 1)];
}

/* ---- For all methods ---- */

kernel void keep_supported(Place place, global float *image, float factor)
{
    EACH_FLOAT;
    image[at] = is_supported(place, i, j, k) ? factor * image[at] : 0;
}

kernel void keep_bounds(Place place, global float *image)
{
    EACH_FLOAT;
    image[at] = is_supported(place, i, j, k) ? bounded(place, image[at]) : 0;
}

kernel void fill_support(Place place, global float *image)
{
    EACH_FLOAT;
    image[at] = is_supported(place, i, j, k);
}

kernel void keep_used(Place place, global float *rays, global const float *weights, global const float *used)
{
    EACH_FLOAT;
    rays[at] = weights[at] > 0 ? rays[at] * used[place.is_volume ? place.first + k : j] : 0;
}

kernel void combine(Place place, global float *to, float kept, global const float *from, float added)
{
    EACH_FLOAT;
    to[at] = kept * to[at] + added * from[at];
}

kernel void held_residual(Place place, global float *projected, global const float *measured,
                          global const float *weights)
{
    EACH_FLOAT;
    projected[at] = weights[at] > 0 ? projected[at] - measured[at] : 0;
}

/* ---- SIRT ---- */

kernel void sirt_rows(Place place, global float *sums, global const float *weights, global const float *used,
                      global float *mask)
{
    EACH_FLOAT;
    mask[at] = weights[at] > 0 ? used[place.is_volume ? place.first + k : j] : 0;
    sums[at] = mask[at] / fmax(sums[at], 1);
}

kernel void sirt_residual(Place place, global const float *projected, global const float *measured,
                          global const float *factors, global float *residual)
{
    EACH_FLOAT;
    residual[at] = (measured[at] - projected[at]) * factors[at];
}

/* Leaves the change in `sums`. */
kernel void sirt_image(Place place, global float *sums, global const float *column_sums, global float *image,
                       float least, float step)
{
    EACH_FLOAT;
    const float old = image[at];
    image[at] = is_supported(place, i, j, k) ? bounded(place, old + step * sums[at] / fmax(column_sums[at], least)) : 0;
    sums[at] = image[at] - old;
}

/* ---- Total variation ---- */

/* A start for the power method, with all frequencies in it. */
kernel void sow(Place place, global float *image)
{
    EACH_FLOAT;
    uint hash = i * 0x9e3779b1u + j * 0x85ebca77u + (place.first + k) * 0xc2b2ae3du;
    hash = (hash ^ hash >> 15) * 0x2c1b3c6du;
    image[at] = 2 * ((hash ^ hash >> 12) * 0x297a2d39u >> 8) * 0x1p-24f - 0.5f;
}

/* Steps the slack, and turns the projection into what the dual step filters. */
kernel void tv_residual(Place place, global float *projected, global const float *measured, global const float *weights,
                        global const float *dual, global float *slack, float variance, float step)
{
    EACH_FLOAT;
    const float weight = weights[at], beyond = fmax(1 - weight * variance, 0), old = slack[at];
    const float next = (old + step * dual[at]) * beyond / (beyond + step * weight);

    slack[at] = next;
    projected[at] -= measured[at] + (2 * next - old) + dual[at] * (beyond > 0 ? variance : 1 / weight);
}

/* The edges are the dual of the gradient, over the strength. There is none between the support and what lies outside.
 * `field` has the centre and the squared radius of the field of view, and the share of the strength beyond it. */
kernel void tv_edges(Place place, global const float *ahead, global const float *next, global float *first,
                     global float *second, global float *third, float step, float4 field)
{
    EACH_FLOAT;
    const long layer = (long)place.width * place.height;

    if (!is_supported(place, i, j, k))
        return;
    const float here = ahead[at];
    const float a = is_supported(place, i + 1, j, k) ? first[at] + step * (ahead[at + 1] - here) : 0;
    const float b = is_supported(place, i, j + 1, k) ? second[at] + step * (ahead[at + place.width] - here) : 0;
    const float c = is_supported(place, i, j, k + 1)
                        ? third[at] + step * ((k + 1 < place.count ? ahead[at + layer] : next[at - k * layer]) - here)
                        : 0;
    const float2 off = pixel_of(place, i, j, k) - field.xy;
    const float most = dot(off, off) > field.z ? field.w : 1;
    const float shrink = most * rsqrt(fmax(a * a + b * b + c * c, most * most));

    first[at] = a * shrink;
    second[at] = b * shrink;
    third[at] = c * shrink;
}

/* Leaves the change in `gradient`. `before` is the page of third edges before this one. */
kernel void tv_image(Place place, global float *gradient, global const float *first, global const float *second,
                     global const float *third, global const float *before, int in_page, global float *image,
                     global float *ahead, float step, float strength)
{
    EACH_FLOAT;
    const long layer = (long)place.width * place.height;

    if (!is_supported(place, i, j, k)) {
        gradient[at] = 0;
        return;
    }
    const float below = k > 0 ? third[at - layer] : place.first > 0 ? before[at + (in_page - 1) * layer] : 0;
    const float divergence = first[at] - (i > 0 ? first[at - 1] : 0) + second[at] -
                             (j > 0 ? second[at - place.width] : 0) + third[at] - below;
    const float old = image[at], next = bounded(place, old - step * (gradient[at] - strength * divergence));

    image[at] = next;
    ahead[at] = 2 * next - old;
    gradient[at] = next - old;
}
