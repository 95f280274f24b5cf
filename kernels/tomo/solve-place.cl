/* Where a page of a solver lies in its array. */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

/* A volume's image runs through z, x and y, and its data through columns, rows and views. Otherwise a layer is a slice
 * or a sinogram. */
typedef struct {
    int width, height, layers, first, count, is_volume;
    float x, y, radius_squared; /* of the support */
    float low, high;
} Place;

/* Declares i, j, k in the page and the index `at`, and returns if the item has none. */
#define EACH_FLOAT                                                                                                     \
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);                                        \
    const long at = ((long)k * place.height + j) * place.width + i;                                                    \
    if (i >= place.width || j >= place.height)                                                                         \
    return

bool is_supported(Place place, int i, int j, int k)
{
    const float x = (place.is_volume ? j : i) - place.x, y = (place.is_volume ? place.first + k : j) - place.y;
    const int padding = place.is_volume;

    return i >= padding && i < place.width - 2 * padding && j < place.height && place.first + k < place.layers &&
           x * x + y * y <= place.radius_squared;
}

/* Of a row of the data, counted through the page. */
int view_of(Place place, int row)
{
    return place.is_volume ? place.first + row / place.height : row % place.height;
}

float bounded(Place place, float value)
{
    /* Not a number must stay one, so that it is noticed. */
    return value < place.low ? place.low : value > place.high ? place.high : value;
}
