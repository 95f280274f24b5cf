#include "beamflow.cl"

#define TURN (2 * M_PI_F)

/* How much a view at this place of an incomplete turn is trusted. It fades in at the ends, because
 * the ramp filter would turn a step into streaks. */
float trust(float place, float arc)
{
    const float fade = clamp(arc - M_PI_F, 0.02f, 0.5f);
    const float inside = clamp(fmin(place, arc - place) / fade, 0.0f, 1.0f);
    return inside * inside * (3 - 2 * inside);
}

/* A line that two views measure is split between them. `fan` is the ray's angle to the central one. */
float share_of_line(float place, float fan, float arc)
{
    if (arc >= TURN)
        return 0.5f;
    const float opposite = place + M_PI_F - 2 * fan;
    const float own = trust(place, arc), other = trust(opposite - TURN * floor(opposite / TURN), arc);
    return other > 0 ? own / (own + other) : 1;
}

/* Pads each row into a complex one, and weights each ray by its cosine and its share. `slope` is the
 * tangent of the fan angle for each pixel, and its sign the sense of rotation. Values that are not
 * finite become zero, or they would spoil the whole row. */
kernel void weigh_rays(BF_IN(in), global float2 *rows, int length, int left, int mode, float axis, float center_row,
                       float slope, int is_fan, global const float *places, int first_view, float arc)
{
    const int x = get_global_id(0), y = get_global_id(1), view = get_global_id(2);
    const int column = bf_address(x - left, in_view.width, mode);

    if (x >= length || y >= in_view.rows)
        return;
    const float value = column < 0 ? 0 : BF_ROW(in, view, 0, in_view.row + y)[column];
    const float across = (x - axis) * slope, down = is_fan ? 0 : (in_view.row + y - center_row) * slope;
    const float weight =
        share_of_line(places[first_view + view], atan(across), arc) * rsqrt(1 + across * across + down * down);
    rows[((long)view * in_view.rows + y) * length + x] = (float2)(isfinite(value) ? value * weight : 0, 0);
}
