/* Conjugate gradients for least squares, from x = 0. It cannot keep bounds on its way, so they clip the result. */
#include "solver.h"

enum { IMAGE, DIRECTION, GRADIENT };
enum { PROJECTED, RESIDUAL }; /* the residual is zero where a ray is not used */
enum { GAMMA, LEAST_GAMMA };

static void keep_gradient(BfTask *task, gint64 page, BfFrames *gradient, void *data)
{
    Solver *solver = data;

    SWEEP(solver, "keep_supported", solver->images, page, BF_AS_BUFFER(gradient), BF_AS_FLOAT(1));
    sum_products(solver, solver->image_sums, page_floats(solver->images->shape, page), gradient, gradient);
    page_put(&solver->images[GRADIENT], task, page, gradient);
}

static void mask(Solver *solver, gint64 page, BfFrames *rays)
{
    SWEEP(solver, "keep_used", &solver->measured, page, BF_AS_BUFFER(rays),
          BF_AS_BUFFER(page_get(&solver->weights, solver->task, page)), BF_AS_BUFFER(solver->used));
}

static void keep_projection(BfTask *task, gint64 page, BfFrames *projected, void *data)
{
    Solver *solver = data;

    mask(solver, page, projected);
    sum_products(solver, solver->data_sums, page_floats(solver->measured.shape, page), projected, projected);
    page_put(&solver->data[PROJECTED], task, page, projected);
}

/* Returns the page of `to`, which is now kept * to + added * from. */
static BfFrames *combine(Solver *solver, gint64 page, const Pages *to, double kept, BfFrames *from, double added)
{
    BfFrames *result = page_get(to, solver->task, page);

    SWEEP(solver, "combine", to, page, BF_AS_BUFFER(result), BF_AS_FLOAT(kept), BF_AS_BUFFER(from), BF_AS_FLOAT(added));
    page_put(to, solver->task, page, result);
    return result;
}

static void begin(Solver *solver)
{
    FOR_PAGES (page, &solver->measured) {
        SCOPE(solver->task);
        BfFrames *residual = page_new(solver->task, solver->measured.shape);
        bf_copy(solver->task, residual, 0, page_get(&solver->measured, solver->task, page));
        mask(solver, page, residual);
        page_put(&solver->data[RESIDUAL], solver->task, page, residual);
    }
    solver->numbers[GAMMA] = solver->numbers[LEAST_GAMMA] = 0;
}

static void iterate(Solver *solver)
{
    BfTask *task = solver->task;
    Pages *images = solver->images;
    double *numbers = solver->numbers, gradient[4], projected[4];

    solver->projector->adjoint(solver->projector, task, &solver->data[RESIDUAL], keep_gradient, solver);
    sums_read(solver, solver->image_sums, gradient);
    FOR_PAGES (page, images) {
        SCOPE(task);
        combine(solver, page, &images[DIRECTION], numbers[GAMMA] > 0 ? gradient[0] / numbers[GAMMA] : 0,
                page_get(&images[GRADIENT], task, page), 1);
    }
    numbers[GAMMA] = gradient[0];
    numbers[LEAST_GAMMA] = MAX(numbers[LEAST_GAMMA], 1e-13 * gradient[0]);
    solver->projector->forward(solver->projector, task, &images[DIRECTION], keep_projection, solver);
    sums_read(solver, solver->data_sums, projected);

    /* A gradient that has sunk into rounding errors would only lead astray. */
    const double step = gradient[0] > numbers[LEAST_GAMMA] && projected[0] > 0 ? gradient[0] / projected[0] : 0;
    FOR_PAGES (page, images) {
        SCOPE(task);
        BfFrames *change = combine(solver, page, &images[GRADIENT], 0, page_get(&images[DIRECTION], task, page), step);
        sum_products(solver, solver->image_sums, page_floats(images->shape, page),
                     combine(solver, page, &images[IMAGE], 1, change, 1), change);
    }
    FOR_PAGES (page, &solver->measured) {
        SCOPE(task);
        sum_misfit(
            solver, page,
            combine(solver, page, &solver->data[RESIDUAL], 1, page_get(&solver->data[PROJECTED], task, page), -step),
            TRUE);
    }
}

static void end(Solver *solver)
{
    FOR_PAGES (page, solver->images) {
        SCOPE(solver->task);
        BfFrames *image = page_get(&solver->images[IMAGE], solver->task, page);
        SWEEP(solver, "keep_bounds", solver->images, page, BF_AS_BUFFER(image));
        page_put(&solver->images[IMAGE], solver->task, page, image);
    }
}

const Method cgls_method = {.images = 3, .most_iterations = 200, .begin = begin, .iterate = iterate, .end = end};
