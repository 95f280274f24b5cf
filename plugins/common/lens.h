/* Radial distortion as Discorpy has it: what belongs at the distance r from the centre appears at r * lens_gain(r). */
#pragma once

#include <glib.h>

enum { MOST_LENS_FACTORS = 16 };

static inline double lens_gain(const double *factors, gsize count, double radius)
{
    double gain = 0;

    while (count > 0)
        gain = gain * radius + factors[--count];
    return gain;
}

/* The first radius up to `reach` at which the image folds over or runs off, or -1. */
static inline double lens_fold(const double *factors, gsize count, double reach)
{
    enum { STEPS = 256 };
    double before = 0;

    for (int i = 1; i <= STEPS; i++) {
        const double radius = reach * i / STEPS, gain = lens_gain(factors, count, radius);
        if (!(radius * gain > before && gain < 100))
            return radius;
        before = radius * gain;
    }
    return -1;
}
