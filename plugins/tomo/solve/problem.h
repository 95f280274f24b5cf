/* What an iterative filter is asked to do. It is settled in `describe`. */
#pragma once

#include "common/solver-log.h"
#include "tomo/project/pages.h"
#include "tomo/project/scene.h"

typedef struct Solver Solver;

typedef struct {
    int images; /* arrays that it needs like the image; all need two like the data */
    gint64 most_iterations;
    void (*begin)(Solver *solver);
    /* Adds to the solver's sums the misfit, and the size of the image and of its change. */
    void (*iterate)(Solver *solver);
    void (*end)(Solver *solver); /* or NULL */
} Method;

extern const Method tv_method, sirt_method, cgls_method;
extern const BfChoice solver_methods[];
extern const BfResult solver_results[];

/* clang-format off */
#define SOLVER_PROPERTIES                                                                                              \
    BF_ENUM("method", 0, solver_methods, "Total variation, or least squares by one of two methods"),                   \
    BF_UINT("iterations", 0, 0, 100000, "With 0, tv stops by itself and the others ask held-out views"),               \
    BF_DOUBLE("strength", 0, 0, DBL_MAX, "Factor on the total variation; with 0, each slab asks held-out views"),      \
    BF_DOUBLE("low", 0, -DBL_MAX, DBL_MAX, "The least value; if it is unset, cgls has none"),                          \
    BF_DOUBLE("high", 0, -DBL_MAX, DBL_MAX, "The greatest value; if it is unset, there is none"),                      \
    BF_LIST("support", BF_TYPE_DOUBLES, NULL, "The disc that holds the sample, as RADIUS or X,Y,RADIUS from the axis", \
            .unit = "pixels"),                                                                                         \
    BF_UINT("size", 0, 0, 65536, "Side of the grid, which must hold the sample; 0 takes the detector's width"),        \
    BF_DOUBLE("step", 1, 1e-3, 1e3, "Factor on the steps of tv and sirt; above 1 they may diverge"),                   \
    BF_BOOL("search-only", FALSE, "Only ask the held-out views, and emit the last trial"),                             \
    BF_POINTER("log-pointer", "Where the search and the iterations are logged"),                                       \
    ADJOINT_PROPERTIES,                                                                                                \
    SCALE_PROPERTY
/* clang-format on */

typedef struct {
    const Method *method;
    gint64 iterations; /* 0 to find out */
    double strength;   /* likewise */
    double low, high;  /* for each pixel, before `scale` */
    double support[3]; /* x and y on the grid, and the radius */
    double step, scale;
    gboolean search_only, is_wide; /* the sample may reach beyond the detector */
    SolverLog *log;

    Scene scene;        /* of the grid */
    gint64 corner[3];   /* of the output on the grid */
    gboolean is_volume; /* the arrays are ordered as in rays.h, and not as in planar.h */
    Shape image, data;  /* of the largest slab */
    gint64 length;      /* of a padded row */
    double *ramp;       /* its spectrum */
} Problem;

/* Reads SOLVER_PROPERTIES and the angles. The filter adds the beam, the depth and the shapes. */
void problem_describe(Problem *problem, BfTask *task, gint64 views);
