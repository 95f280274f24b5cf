/* For each offset, patch distances are a separable filter of the squared differences between the plane
 * and its shifted self. A work item filters a strip of 8 pixels, which share nearly all their terms.
 * Nothing is ever subtracted from a sum, so a bright pixel costs its neighbours no precision. */
#include "sample.cl"

#define STRIP 8

/* As in non-local-means.c. The work area is whole strips wide and high, and begins at the frame's row
 * `top`. The bordered input has `border` more on each side. */
typedef struct {
    int width, height, top, border;
    int patch_radius, uniform;
    int dx, dy, offsets; /* this round's offsets: (dx, dy) and those to the right of it */
    float bias, sharpness;
} Round;

/* Sets `sums` to the weighted sums of 2 * radius + 1 terms, from each of 8 successive ones on. `term`
 * is an expression in k. `weights` has 7 zeros on each side, and is symmetric. */
#define FILTER_STRIP(sums, term, weights, radius, uniform)                                                             \
    float8 sums = 0;                                                                                                   \
    {                                                                                                                  \
        const int shared_end = uniform ? max(2 * radius + 1, STRIP - 1) : STRIP - 1;                                   \
        float8 taps = 0;                                                                                               \
        float shared = 0;                                                                                              \
        int k;                                                                                                         \
        for (k = 0; k < STRIP - 1; k++)                                                                                \
            sums = add_term(sums, term, taps = next_taps(taps, weights[STRIP - 1 + k]));                               \
        for (; k < shared_end; k++)                                                                                    \
            shared += term;                                                                                            \
        if (shared_end > STRIP - 1)                                                                                    \
            sums += shared * weights[STRIP - 1];                                                                       \
        for (; k < 2 * radius + STRIP; k++)                                                                            \
            sums = add_term(sums, term, taps = next_taps(taps, weights[STRIP - 1 + k]));                               \
    }

float8 next_taps(float8 taps, float first)
{
    return (float8)(first, taps.s012, taps.s3456);
}

/* A term must be finite, or a tap of zero would carry it to a patch that it is not in. */
float8 add_term(float8 sums, float term, float8 taps)
{
    return sums + term * taps;
}

/* What is not finite becomes so large that the patch has no weight. */
float squared_difference(float a, float b)
{
    return fmin((a - b) * (a - b), 1e35f);
}

/* Filters along y. `columns` is [plane][offset][x][y], with patch_radius more columns on each side. */
kernel void sum_columns(BF_IN(in), global float8 *columns, global const float *weights, Round r)
{
    const int x = get_global_id(0), strip = get_global_id(1), span = r.width + 2 * r.patch_radius;
    const int plane = get_global_id(2) / r.offsets, offset = get_global_id(2) % r.offsets;
    const int inset = r.border - r.patch_radius;
    const long stride = in_view.width;

    if (x >= span || strip * STRIP >= r.height)
        return;
    global const float *a = BF_ROW(in, 0, plane, inset + strip * STRIP) + inset + x;
    global const float *b = a + r.dy * stride + r.dx + offset;
    FILTER_STRIP(sums, squared_difference(a[k * stride], b[k * stride]), weights, r.patch_radius, r.uniform);
    columns[(get_global_id(2) * span + x) * (r.height / STRIP) + strip] = sums;
}

/* Filters along x, and adds the weighted samples and the weights to `totals`, which is [plane][strip][y][2]. */
kernel void add_offsets(BF_IN(in), global const float *columns, global float8 *totals, global const float *weights,
                        Round r)
{
    const int y = get_global_id(0), strip = get_global_id(1), plane = get_global_id(2);
    const long span = r.width + 2 * r.patch_radius, stride = r.height;

    if (y >= r.height || strip * STRIP >= r.width)
        return;
    global float8 *total = totals + 2 * (((long)plane * (r.width / STRIP) + strip) * r.height + y);
    global const float *row = BF_ROW(in, 0, plane, r.border + y + r.dy) + r.border + strip * STRIP + r.dx;
    float8 samples = vload8(0, row);
    float8 sum = total[0], weight_sum = total[1];

    for (int offset = 0; offset < r.offsets; offset++) {
        global const float *terms = columns + (((long)plane * r.offsets + offset) * span + strip * STRIP) * stride + y;
        FILTER_STRIP(distance, terms[k * stride], weights, r.patch_radius, r.uniform);
        const float8 weight = exp(-fmax(distance - r.bias, 0.0f) * r.sharpness);
        if (offset > 0)
            samples = (float8)(samples.s1234, samples.s567, row[offset + STRIP - 1]);
        /* A pixel is always like itself, even where its patch is not finite. */
        if (r.dy == 0 && r.dx + offset == 0) {
            sum += samples;
            weight_sum += 1;
        } else {
            sum += select((float8)0, weight * samples, weight > 0);
            weight_sum += weight;
        }
    }
    total[0] = sum;
    total[1] = weight_sum;
}

kernel void normalise(global const float *totals, BF_OUT(out), Round r)
{
    BF_EACH_PIXEL(out);
    global const float *total =
        totals + ((get_global_id(2) * (r.width / STRIP) + x / STRIP) * r.height + y - r.top) * 2 * STRIP + x % STRIP;
    BF_AT(out, x, y) = total[0] / total[STRIP];
}

/* For each column of the first plane: the sum of |I * K|, where K is (1, -2, 1) times its transpose. */
kernel void sum_noise(BF_IN(in), BF_OUT(out), int mode)
{
    BF_EACH_PIXEL(out);
    const BfPlane plane = BF_PLANE(in);
    float sum = 0, above = 0, here = 0;

    mode = defined_mode(mode);
    for (int j = -1; j <= plane.height; j++) {
        const float below =
            bf_get(plane, x - 1, j, mode) - 2 * bf_get(plane, x, j, mode) + bf_get(plane, x + 1, j, mode);
        const float response = fabs(above - 2 * here + below);
        sum += j > 0 && isfinite(response) ? response : 0;
        above = here;
        here = below;
    }
    BF_AT(out, x, y) = sum;
}
