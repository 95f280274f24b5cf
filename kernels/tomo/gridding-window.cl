/* What the two directions of the Fourier method share. gridding.cl explains the tables. */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    int source; /* the view's row in the sinogram */
    int shift;  /* of the row, so that the grid's origin lies at column 0: whole columns */
    float part; /* and the rest */
    float weight;
} Phase;

int bin_of(int k, int length)
{
    return k < 0 ? k + length : k;
}

/* The phase of sample k of a view's spectrum. Where the product overflows, the length is a power of two. */
float half_turns_of(Phase phase, int k, int length)
{
    const int whole = (int)((uint)bin_of(k, length) * (uint)phase.shift % (uint)length);
    return 2 * (whole + k * phase.part) / length;
}

/* The window at distances in cells, for any vector. WINDOW_1 to WINDOW_5 come from the host. */
#define WINDOW_AT(s) ((s)*fma(s, fma(s, fma(s, fma(s, WINDOW_5, WINDOW_4), WINDOW_3), WINDOW_2), WINDOW_1))
#define CLOSENESS(distance) fmax(fma((distance) * (distance), -0.25f, 1.0f), 0.0f)
