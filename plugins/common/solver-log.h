/* What `solve` and `volume-solve` leave at their `log-pointer`. */
#pragma once

#include <glib.h>

enum { LOGGED_ITERATIONS = 1000, LOGGED_TRIALS = 40 };

typedef struct {
    /* The search: each strength, or number of iterations, and how badly it predicts the held-out views. */
    gint32 trials;
    float tried[LOGGED_TRIALS], scores[LOGGED_TRIALS];
    /* For each iteration, as shares: what the image leaves of the data, and how much the image changed. */
    gint32 iterations;
    float misfit[LOGGED_ITERATIONS], change[LOGGED_ITERATIONS];
} SolverLog;
