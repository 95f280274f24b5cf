#include "beamflow.cl"

/* Runs for each pixel of a batch. `p` holds the properties of filter.c. */
kernel void process(BF_IN(in), BF_OUT(out), BfProperties p)
{
    BF_EACH_PIXEL(out);
    const BfPlane plane = BF_PLANE(in);
    const float around = bf_get(plane, x - 1, y, BF_ADDRESS_EDGE) + bf_get(plane, x + 1, y, BF_ADDRESS_EDGE) +
                         bf_get(plane, x, y - 1, BF_ADDRESS_EDGE) + bf_get(plane, x, y + 1, BF_ADDRESS_EDGE);

    BF_AT(out, x, y) = BF_AT(in, x, y) + p.amount * (BF_AT(in, x, y) - around / 4);
}
