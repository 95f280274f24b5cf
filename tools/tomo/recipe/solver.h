/* The decisions of an iterative method. */
#pragma once

#include "options.h"

typedef struct {
    const char *method;         /* NULL for filtered back-projection */
    double iterations, support; /* NAN if they are not given */
    double strength;            /* NAN until it is chosen */
    double low, high;
} Solver;

Solver solver_draft(const Options *options);
