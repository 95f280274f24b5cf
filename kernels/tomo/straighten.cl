#include "beamflow.cl"

/* For a place `t` past the third of six samples: cubics that follow Lanczos's window of three lobes, but are exact for
 * slopes. At t = 0 they copy the sample. Linear interpolation, and the usual cubic of four points, blur the slices. */
float8 cubic_weights(float t)
{
    const float s = 1 - t, first = 0.2f * t * s * s, last = 0.2f * s * t * t;
    const float second = -t * s * (0.2f + 0.65f * s), fifth = -t * s * (0.2f + 0.65f * t);
    const float fourth = t + 2 * first + second - 2 * fifth - 3 * last;

    return (float8)(first, second, 1 - first - second - fourth - fifth - last, fourth, fifth, last, 0, 0);
}

/* Six samples from `left` on; the row's ends go on. */
float8 load_six(global const float *row, int left, int width)
{
    if (left >= 0 && left + 6 <= width)
        return (float8)(vload4(0, row + left), vload2(2, row + left), 0, 0);
    const int8 at = clamp((int8)(0, 1, 2, 3, 4, 5, 5, 5) + left, 0, width - 1);
    return (float8)(row[at.s0], row[at.s1], row[at.s2], row[at.s3], row[at.s4], row[at.s5], 0, 0);
}

/* `turn` is the tilt's cosine less 1 and its sine, and `lens` the distortion's centre and the inverse of its reach.
 * `factors` give its gain less 1. Only the way to the source is summed up, so that large coordinates cost no digits. */
kernel void straighten(BF_IN(in), BF_OUT(out), global const float2 *shifts, int has_shifts, float2 pivot, float2 turn,
                       global const float *factors, int count, float4 lens)
{
    BF_EACH_PIXEL(out);
    const float2 place = (float2)((float)x, (float)y), arm = place - pivot;
    float2 way = (float2)(turn.x * arm.x + turn.y * arm.y, turn.x * arm.y - turn.y * arm.x);

    if (has_shifts)
        way += shifts[out_view.first + frame];
    if (count > 0) {
        const float2 ray = place - lens.xy + way;
        const float radius = sqrt(dot(ray, ray)) * lens.z;
        float gain = 0;
        for (int i = count - 1; i >= 0; i--)
            gain = gain * radius + factors[i];
        way += gain * ray;
    }
    const float2 last = (float2)((float)(in_view.width - 1), (float)(in_view.height - 1));
    way = fmin(fmax(way, -place), last - place);

    const float2 whole = floor(way);
    const int left = x + (int)whole.x - 2, top = y + (int)whole.y - 2;
    const float8 down = cubic_weights(way.y - whole.y);
    const float weights[6] = {down.s0, down.s1, down.s2, down.s3, down.s4, down.s5};
    float8 sums = 0;

#pragma unroll
    for (int j = 0; j < 6; j++) {
        const int row = min(max(top + j, in_view.row), in_view.row + in_view.rows - 1);
        sums += weights[j] * load_six(BF_ROW(in, frame, z, row), left, in_view.width);
    }
    sums *= cubic_weights(way.x - whole.x);
    BF_AT(out, x, y) = (sums.s0 + sums.s1) + (sums.s2 + sums.s3) + (sums.s4 + sums.s5);
}
