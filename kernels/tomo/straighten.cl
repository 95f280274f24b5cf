#include "beamflow.cl"

#define TAPS 6

/* For a place `t` past the third sample: cubics that follow Lanczos's window of three lobes, but are exact for slopes.
 * At t = 0 they copy the sample. Linear interpolation, and the usual cubic of four points, blur the slices' edges. */
void cubic_weights(float t, float weights[TAPS])
{
    const float s = 1 - t;

    weights[0] = 0.2f * t * s * s;
    weights[1] = -t * s * (0.2f + 0.65f * s);
    weights[4] = -t * s * (0.2f + 0.65f * t);
    weights[5] = 0.2f * s * t * t;
    weights[3] = t + 2 * weights[0] + weights[1] - 2 * weights[4] - 3 * weights[5];
    weights[2] = 1 - weights[0] - weights[1] - weights[3] - weights[4] - weights[5];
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
    float across[TAPS], down[TAPS], sum = 0;
    int columns[TAPS];

    cubic_weights(way.x - whole.x, across);
    cubic_weights(way.y - whole.y, down);
#pragma unroll
    for (int i = 0; i < TAPS; i++)
        columns[i] = clamp(left + i, 0, in_view.width - 1);
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        global const float *row = BF_ROW(in, frame, z, clamp(top + j, in_view.row, in_view.row + in_view.rows - 1));
        float part = 0;
#pragma unroll
        for (int i = 0; i < TAPS; i++)
            part += across[i] * row[columns[i]];
        sum += down[j] * part;
    }
    BF_AT(out, x, y) = sum;
}
