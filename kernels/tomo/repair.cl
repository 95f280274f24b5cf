#include "good-columns.cl"

kernel void repair(BF_IN(in), BF_OUT(out), global uint *repaired, int positive)
{
    BF_EACH_PIXEL(out);
    global const float *row = BF_ROW(in, frame, z, y);
    float value = row[x];

    if (!is_good(value, positive)) {
        value = filled_in(row, x, in_view.width, positive);
        bf_count(repaired, 1);
    }
    BF_AT(out, x, y) = value;
}
