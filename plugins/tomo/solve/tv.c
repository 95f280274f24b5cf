/* Minimises sum weight (Ax - b)^2 / 2 + strength TV(x) within the bounds, by the primal-dual method of Chambolle and
 * Pock.
 *
 * A ramp filter preconditions the dual step, which can then allow for just one variance. Where a ray has more, up to a
 * masked ray's infinity, the rest goes to a slack variable that is added to its measurement. */
#include "solver.h"

#include <math.h>

enum { IMAGE, AHEAD, EDGES }; /* the images; the last has one for each axis */
enum { DUAL, SLACK };         /* like the data */
enum { STEP, EDGE_STEP, SLACK_STEP, VARIANCE };

enum { NORM_ITERATIONS = 4 };

/* What the data, the edges and the slack get of the largest stable dual step. They may add up to more than 1, as they
 * are limited by different images. */
static const double DATA_SHARE = 0.4, EDGE_SHARE = 0.9, SLACK_SHARE = 0.25;
/* An iteration moves an edge by about this share of the contrast; further where a missing wedge must be filled. */
static const double PACE = 0.025, PACE_IN_A_WEDGE = 0.225;
/* Of the strength, outside the field of view. With all of it, the unknown surroundings would pull the inside down. */
static const double OUTSIDE = 0.1;

static void filter_page(BfTask *task, gint64 page, BfFrames *in, void *data)
{
    Solver *solver = data;
    BfFrames *out = page_blank(&solver->data[DUAL], task, page);

    bf_clear(task, out);
    ramp_add(solver, &solver->ramp, page, in, out);
    page_put(&solver->data[DUAL], task, page, out);
}

static void keep_supported(BfTask *task, gint64 page, BfFrames *result, void *data)
{
    Solver *solver = data;

    SWEEP(solver, "keep_supported", &solver->images[AHEAD], page, BF_AS_BUFFER(result),
          BF_AS_FLOAT(solver->numbers[STEP]));
    sum_products(solver, solver->image_sums, page_floats(solver->images[AHEAD].shape, page), result, result);
    page_put(&solver->images[AHEAD], task, page, result);
}

/* Of A' ramp A, by the power method. In a parallel beam one slice tells it for all. */
static double measure_norm(Solver *solver)
{
    BfTask *task = solver->task;
    const Projector *projector = solver->projector;
    const gint64 image = solver->images[IMAGE].shape.layers, data = solver->measured.shape.layers;
    double sums[4], norm = 1;
    SCOPE(task);

    if (!solver->problem->is_volume)
        solver_set_layers(solver, 1, 1);
    solver->ramp = ramp_for_steps(solver, 1, 0);
    solver->numbers[STEP] = 1;
    FOR_PAGES (page, &solver->images[AHEAD]) {
        SCOPE(task);
        BfFrames *seed = page_new(task, solver->images[AHEAD].shape);
        SWEEP(solver, "sow", &solver->images[AHEAD], page, BF_AS_BUFFER(seed));
        keep_supported(task, page, seed, solver);
    }
    sums_read(solver, solver->image_sums, sums);
    for (int i = 0; i < NORM_ITERATIONS && sums[0] > 0 && !bf_failed(task); i++) {
        solver->numbers[STEP] = 1 / sqrt(sums[0]);
        projector->forward(projector, task, &solver->images[AHEAD], filter_page, solver);
        projector->adjoint(projector, task, &solver->data[DUAL], keep_supported, solver);
        sums_read(solver, solver->image_sums, sums);
        norm = sqrt(sums[0]);
    }
    solver_set_layers(solver, image, data);
    return norm > 0 ? norm : 1;
}

static void keep_start(BfTask *task, gint64 page, BfFrames *result, void *data)
{
    Solver *solver = data;

    SWEEP(solver, "keep_bounds", &solver->images[IMAGE], page, BF_AS_BUFFER(result));
    sum_products(solver, solver->image_sums, page_floats(solver->images[IMAGE].shape, page), result, result);
    page_put(&solver->images[IMAGE], task, page, result);
    page_put(&solver->images[AHEAD], task, page, result);
}

/* Starts from a smooth back-projection, and returns the value that most of its mass has. */
static double start_image(Solver *solver)
{
    BfTask *task = solver->task;
    double sums[4];
    SCOPE(task);

    solver->ramp = ramp_for_start(solver);
    FOR_PAGES (page, &solver->measured) {
        SCOPE(task);
        filter_page(task, page, page_get(&solver->measured, task, page), solver);
    }
    solver->projector->adjoint(solver->projector, task, &solver->data[DUAL], keep_start, solver);
    sums_read(solver, solver->image_sums, sums);
    return sums[0] > 0 ? sums[0] / sums[2]
                       : sqrt(solver->survey.energy / solver->survey.weight) / (double)solver->problem->scene.columns;
}

static void begin(Solver *solver)
{
    const Problem *problem = solver->problem;
    const Scene *scene = &problem->scene;
    const gint64 slices = problem->is_volume ? scene->size[Z] : solver->images[IMAGE].shape.layers;
    double *norm = &solver->norms[solver->holds_out];

    *norm = *norm > 0 ? *norm : measure_norm(solver);
    const double step = (PACE + PACE_IN_A_WEDGE * missing_share(scene)) * start_image(solver) / solver->strength;
    const double variance = exp(solver->survey.log_spread - solver->survey.log_mean);
    const double data_step = DATA_SHARE * problem->step / (step * *norm);
    /* The ramp reaches 1/2, and a view's share is about pi over their number. */
    const double greatest = 1 / (2 * (double)scene->views / (G_PI * data_step) + variance);

    solver->numbers[STEP] = step;
    solver->numbers[EDGE_STEP] = EDGE_SHARE * problem->step / ((slices > 1 ? 12 : 8) * step);
    solver->numbers[SLACK_STEP] = SLACK_SHARE / greatest;
    solver->numbers[VARIANCE] = variance;
    solver->ramp = ramp_for_steps(solver, data_step, variance);
    pages_clear(&solver->data[DUAL], solver->task);
    pages_clear(&solver->data[SLACK], solver->task);
}

static void step_dual(BfTask *task, gint64 page, BfFrames *projected, void *data)
{
    Solver *solver = data;

    sum_misfit(solver, page, projected, FALSE);
    BfFrames *dual = page_get(&solver->data[DUAL], task, page), *slack = page_get(&solver->data[SLACK], task, page);
    SWEEP(solver, "tv_residual", &solver->measured, page, BF_AS_BUFFER(projected),
          BF_AS_BUFFER(page_get(&solver->measured, task, page)), BF_AS_BUFFER(page_get(&solver->weights, task, page)),
          BF_AS_BUFFER(dual), BF_AS_BUFFER(slack), BF_AS_FLOAT(solver->numbers[VARIANCE]),
          BF_AS_FLOAT(solver->numbers[SLACK_STEP]));
    ramp_add(solver, &solver->ramp, page, projected, dual);
    page_put(&solver->data[DUAL], task, page, dual);
    page_put(&solver->data[SLACK], task, page, slack);
}

/* The edges of a page need the next page's old image, and its image the edges of the page before. */
static void step_image(BfTask *task, gint64 page, BfFrames *gradient, void *data)
{
    Solver *solver = data;
    Pages *images = solver->images;
    const gboolean is_last = page + 1 == page_count(images->shape);
    const Scene *scene = &solver->problem->scene;
    const float field[] = {(float)-scene->x, (float)scene->y,
                           (float)pow(MAX(scene->axis, (double)scene->columns - 1 - scene->axis) + 1, 2),
                           (float)OUTSIDE};
    BfFrames *ahead = page_get(&images[AHEAD], task, page), *edges[3];

    for (int axis = 0; axis < 3; axis++)
        edges[axis] = page_get(&images[EDGES + axis], task, page);
    {
        SCOPE(task);
        SWEEP(solver, "tv_edges", images, page, BF_AS_BUFFER(ahead),
              BF_AS_BUFFER(is_last ? ahead : page_get(&images[AHEAD], task, page + 1)), BF_AS_BUFFER(edges[0]),
              BF_AS_BUFFER(edges[1]), BF_AS_BUFFER(edges[2]),
              BF_AS_FLOAT(solver->numbers[EDGE_STEP] / solver->strength), BF_AS_VALUE(field));
    }
    BfFrames *image = page_get(&images[IMAGE], task, page);
    SWEEP(solver, "tv_image", images, page, BF_AS_BUFFER(gradient), BF_AS_BUFFER(edges[0]), BF_AS_BUFFER(edges[1]),
          BF_AS_BUFFER(edges[2]), BF_AS_BUFFER(page ? page_get(&images[EDGES + 2], task, page - 1) : edges[2]),
          BF_AS_INT(images->shape.in_page), BF_AS_BUFFER(image), BF_AS_BUFFER(ahead),
          BF_AS_FLOAT(solver->numbers[STEP]), BF_AS_FLOAT(solver->strength));
    sum_products(solver, solver->image_sums, page_floats(images->shape, page), image, gradient);
    page_put(&images[IMAGE], task, page, image);
    page_put(&images[AHEAD], task, page, ahead);
    for (int axis = 0; axis < 3; axis++)
        page_put(&images[EDGES + axis], task, page, edges[axis]);
}

static void iterate(Solver *solver)
{
    solver->projector->forward(solver->projector, solver->task, &solver->images[AHEAD], step_dual, solver);
    solver->projector->adjoint(solver->projector, solver->task, &solver->data[DUAL], step_image, solver);
}

const Method tv_method = {.images = 5, .most_iterations = 1000, .begin = begin, .iterate = iterate};
