/* One page of the image and one of the data; see rays.h. */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    int width, top, bottom, depth; /* the voxels: all x, a band of y, and all z */
    int columns, rows, first_view, views;
    float center_row, center_slice; /* of the central ray */
} Pair;

/* The zeros before a run of z. At least two follow it. */
#define BEFORE 4

uint pitch_of(Pair pair)
{
    return BEFORE + (pair.depth + 5) / 4 * 4;
}

/* Where the voxels at (x, y) begin. */
uint run_at(Pair pair, int x, int y)
{
    return ((y - pair.top) * pair.width + x) * pitch_of(pair) + BEFORE;
}
