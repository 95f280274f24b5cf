/* One page of the image and one of the data; see rays.h. */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

typedef struct {
    int width, top, bottom, depth; /* the voxels: all x, a band of y, and all z */
    int columns, rows, first_view, views;
    float center_row, center_slice; /* of the central ray */
} Pair;

/* Where the run of z at (x, y) begins, with its leading zero. */
uint run_at(Pair pair, int x, int y)
{
    return ((y - pair.top) * pair.width + x) * (uint)(pair.depth + 3);
}
