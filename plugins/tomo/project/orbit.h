/* How views in any order and spacing cover a full turn. Opposite views differ in a cone beam and in
 * laminography, so here, unlike in view_weights(), they do not stand for each other. */
#pragma once

#include "filtering.h"

typedef struct {
    double start, arc; /* of the covered part; an arc of 2 pi has no ends */
    double *shares;    /* of the arc, for each view; the caller frees them */
} Orbit;

Orbit orbit_of(const double *angles, gsize count);
/* How far `angle` lies past the start, from 0 to 2 pi. */
double orbit_place(const Orbit *orbit, double angle);
/* In `describe` of a filter that takes projections: warns if they cover less than the beam needs. */
void orbit_check(const Orbit *orbit, BfTask *task, const Beam *beam, double axis);
