/* Where a page of a solver lies in its array. */
#include "beamflow.cl"

#pragma OPENCL FP_CONTRACT OFF

/* A volume's image runs through z, x and y, and its data through columns, rows and views. Otherwise a layer is a slice
 * or a sinogram. */
typedef struct {
    int width, height, layers, first, count, is_volume;
    int begin, end;             /* of an image's row, without its padding */
    float x, y, radius_squared; /* of the support */
    float low, high;
} Place;

/* Declares i, j, k in the page and the index `at`, and returns if the item has none. */
#define EACH_FLOAT                                                                                                     \
    const int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);                                        \
    const long at = ((long)k * place.height + j) * place.width + i;                                                    \
    if (i >= place.width || j >= place.height)                                                                         \
    return

/* x and y on the grid. */
float2 pixel_of(Place place, int i, int j, int k)
{
    return place.is_volume ? (float2)(j, place.first + k) : (float2)(i, j);
}

bool is_supported(Place place, int i, int j, int k)
{
    const float2 off = pixel_of(place, i, j, k) - (float2)(place.x, place.y);

    return i >= place.begin && i < place.end && j < place.height && place.first + k < place.layers &&
           off.x * off.x + off.y * off.y <= place.radius_squared;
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
