#include "orbit.h"

#include "weights.h"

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
