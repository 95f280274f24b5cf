/* An iterative method at work on one slab. Every step is a sweep over pages in their order, so no budget changes a bit.
 */
#pragma once

#include "problem.h"

enum { MOST_IMAGES = 5 };

/* A ramp filter along the rows, between weights for each column and view. ramp.c makes them. */
typedef struct {
    BfFrames *gain, *before, *after, *views;
    int addressing;
} Ramp;

/* What the slab's data are like. */
typedef struct {
    double rays, weight;         /* that are measured, and the sum of their weights */
    double energy;               /* the sum of their weighted squares */
    double noise;                /* of a weighted ray, from its neighbours; about 1 if the weights are photons */
    double log_mean, log_spread; /* of the weights */
} Survey;

struct Solver {
    const Problem *problem;
    const Projector *projector;
    BfTask *task;
    BfProgram *program;

    Pages measured, weights;
    Pages images[MOST_IMAGES], data[2]; /* the first image is the result */
    BfFrames *image_sums, *data_sums;   /* see sums.c */
    Survey survey;
    double norms[2]; /* of the preconditioned projector, with all views and with some held out; 0 until measured */

    /* Of the trial in hand. */
    gboolean holds_out;
    double strength;
    BfFrames *used; /* for each view: 0 if it is held out, else 1 */
    Ramp ramp;
    double numbers[4]; /* the method's own */
};

/* solver.c */
gsize solver_memory(const Problem *problem);
/* For all arrays, with `spare` more pages of input. */
gsize solver_room(const Problem *problem, gint64 spare);
void solver_start(Solver *solver, BfTask *task, const Problem *problem, const Projector *projector, gint64 spare,
                  gsize room);
/* Puts the batch of the task's inputs into the layers of the data from `first` on. */
void solver_take(Solver *solver, gint64 first);
/* The slab in hand has that many layers of the image and of the data. */
void solver_set_layers(Solver *solver, gint64 image, gint64 data);
/* Leaves the result in the first image. */
void solver_solve(Solver *solver, SolverLog *log);

/* One trial. `score` is asked now and then, if it is given, and stops the trial by returning FALSE. */
typedef struct {
    gint64 iterations; /* at most */
    gboolean may_stop; /* when the image has settled */
    gboolean (*score)(Solver *solver, gint64 iteration, void *data);
    void *data;
    SolverLog *log;

    gint64 done;
    gboolean settled;
    double misfit; /* the sum of weighted squares */
} Trial;

void solver_try(Solver *solver, Trial *trial);

/* search.c: what held-out views choose. */
double search_strength(Solver *solver, SolverLog *log);
gint64 search_iterations(Solver *solver, SolverLog *log);

/* views.c: the caller's arrays, with a value for each view. */
gboolean *held_out_views(const Scene *scene);
/* Each view's share of a half turn, or 0 if it is left out. */
double *view_shares(const Scene *scene, const gboolean *left_out);
/* How much of a half turn no view covers. */
double missing_share(const Scene *scene);
/* The usual step between the directions of those that have a share. */
double usual_step(const Scene *scene, const double *shares);

/* ramp.c. The tables live as long as the scope that made them. */
gsize ramp_memory(const Problem *problem);
/* For a first, smooth back-projection. */
Ramp ramp_for_start(const Solver *solver);
/* The dual step 1 / (1 / (step * ramp) + variance). The ramp is flat where the views are too few to overlap. */
Ramp ramp_for_steps(const Solver *solver, double step, double variance);
/* The plain ramp, on held-out views alone. */
Ramp ramp_for_scores(const Solver *solver);
/* Adds the filtered page `in` to `out`. */
void ramp_add(const Solver *solver, const Ramp *ramp, gint64 page, BfFrames *in, BfFrames *out);

/* sums.c: sums of four terms over pages, which come out the same for any budget. */
BfFrames *sums_new(BfTask *task, Shape shape);
gsize sums_bytes(Shape shape);
/* Adds a^2, b^2, |a| and a b. */
void sum_products(const Solver *solver, BfFrames *sums, gint64 floats, BfFrames *a, BfFrames *b);
/* Adds to the data's sums the weighted squares of what a projection misses in the views that are used; if
 * `is_residual`, the page is that difference already. */
void sum_misfit(const Solver *solver, gint64 page, BfFrames *projected, gboolean is_residual);
/* Waits for the sums, and clears them. */
void sums_read(const Solver *solver, BfFrames *sums, double values[4]);
Survey survey_data(const Solver *solver);

/* As in solve.cl: where a page lies in its array. */
typedef struct {
    gint32 width, height, layers, first, count, is_volume, begin, end;
    float x, y, radius_squared, low, high;
} Place;

Place place_in(const Solver *solver, const Pages *pages, gint64 page);

/* Launches a kernel of solve.cl for each float of a page of `pages`. */
#define SWEEP(solver, name, pages, page, ...)                                                                          \
    do {                                                                                                               \
        const Place place_ = place_in(solver, pages, page);                                                            \
        BF_LAUNCH((solver)->task, bf_kernel((solver)->task, (solver)->program, name),                                  \
                  bf_grid(place_.width, place_.height, place_.count), BF_AS_VALUE(place_), __VA_ARGS__);               \
    } while (0)

#define FOR_PAGES(page, pages) for (gint64 page = 0; page < page_count((pages)->shape); page++)
