#include "orbit.h"

#include "weights.h"

#include <math.h>

Orbit orbit_of(const double *angles, gsize count)
{
    /* Halved, the angles of a turn are the directions of a parallel beam. */
    g_autofree double *halves = g_new0(double, count);
    for (gsize i = 0; i < count; i++)
        halves[i] = angles[i] / 2;
    g_autofree gsize *order = sort_directions(halves, count);
    Orbit orbit = {.shares = view_weights(halves, count)};
    double widest = -1, after_widest = 0;

    for (gsize i = 0; i < count; i++) {
        const double here = 2 * direction_of(halves[order[i]]);
        const double gap = here - 2 * direction_of(halves[order[(i + count - 1) % count]]) + (i ? 0 : 2 * G_PI);
        if (gap > widest) {
            widest = gap;
            after_widest = here;
        }
        orbit.shares[i] *= 2;
        orbit.arc += orbit.shares[i];
    }
    /* The end views' shares reach equally far into the missing wedge. */
    orbit.start = after_widest - (widest - (2 * G_PI - orbit.arc)) / 2;
    if (orbit.arc > 2 * G_PI - 1e-6)
        orbit.arc = 2 * G_PI;
    return orbit;
}

double orbit_place(const Orbit *orbit, double angle)
{
    return 2 * direction_of((angle - orbit->start) / 2);
}

void orbit_check(const Orbit *orbit, BfTask *task, const Beam *beam, double axis)
{
    const double degree = G_PI / 180, reach = MIN(axis, (double)bf_input(task, 0)->width - 1 - axis);
    const double needed = beam->tilt != 0 ? 2 * G_PI : G_PI + 2 * atan(reach / beam->distance);

    if (orbit->arc < needed - 0.1 * degree)
        bf_warn_as(task, "angles-gap",
                   "the views cover %.1f degrees, and this geometry needs %.1f; the slices will be distorted. "
                   "If no views are missing, give the true angles",
                   orbit->arc / degree, needed / degree);
}
