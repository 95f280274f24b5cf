/* What the two directions of the Fourier method share. gridding.cl explains the tables. */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    int source; /* the view's row in the sinogram */
    int shift;  /* of the row, so that the grid's origin lies at column 0: whole columns */
    float part; /* and the rest */
    float weight;
} Phase;

/* The factor on sample k of a view's spectrum. */
float2 factor_of(Phase phase, int k, int length, global const float *gain)
{
    const int whole = (int)((uint)k * (uint)phase.shift & (length - 1));
    const float half_turns = 2 * (whole + k * phase.part) / length;
    return gain[k & (length - 1)] * phase.weight * (float2)(cospi(half_turns), sinpi(half_turns));
}

/* The window at distances in cells. WINDOW_1 to WINDOW_5 come from the host. */
float2 windows(float2 distance)
{
    const float2 s = fmax(fma(distance * distance, -0.25f, 1.0f), 0.0f);
    return s * fma(s, fma(s, fma(s, fma(s, WINDOW_5, WINDOW_4), WINDOW_3), WINDOW_2), WINDOW_1);
}
