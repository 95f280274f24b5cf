/* Filling a bad sample from the good ones in its row. */
#include "beamflow.cl"

bool is_good(float value, int positive)
{
    return isfinite(value) && (!positive || value >= FLT_MIN);
}

/* A column with a good value on one side of x, or -1. It is the nearest within 32 columns; beyond
 * that the search takes longer strides, so that dead rows stay cheap. */
int good_column(global const float *row, int x, int side, int width, int positive)
{
    for (int distance = 1; distance < width; distance += 1 + distance / 32) {
        const int column = clamp(x + side * distance, 0, width - 1);
        if (is_good(row[column], positive))
            return column;
        if (column == 0 || column == width - 1)
            break;
    }
    return -1;
}

/* In place of the bad sample at x. */
float filled_in(global const float *row, int x, int width, int positive)
{
    const int left = good_column(row, x, -1, width, positive), right = good_column(row, x, 1, width, positive);

    if (left >= 0 && right >= 0)
        return mix(row[left], row[right], (float)(x - left) / (right - left));
    return max(left, right) >= 0 ? row[max(left, right)] : positive;
}
