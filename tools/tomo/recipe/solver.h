/* The decisions of an iterative method. */
#pragma once

#include "common/solver-log.h"
#include "options.h"

typedef struct {
    const char *method;          /* NULL for filtered back-projection */
    double iterations, strength; /* NAN until they are chosen; tv may be left to stop by itself */
    double low, high;            /* NAN for the method's own */
    double support[3];           /* x, y and the radius, which is NAN for the whole grid */
    gint64 size;                 /* of the grid; 0 for the whole slice's */
    SolverLog *log;              /* once it is chosen: of the search, and then of the run */
} Solver;

Solver solver_draft(const Options *options);
