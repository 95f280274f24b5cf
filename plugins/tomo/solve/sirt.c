/* The simultaneous iterative reconstruction technique: x += C A' R (b - Ax) from x = 0, within the bounds. R and C
 * divide by the sums of A's rows and columns. */
#include "solver.h"

enum { IMAGE, COLUMN_SUMS };
enum { RESIDUAL, ROW_FACTORS };

static void keep_rows(BfTask *task, gint64 page, BfFrames *sums, void *data)
{
    Solver *solver = data;
    BfFrames *mask = page_blank(&solver->data[RESIDUAL], task, page);

    SWEEP(solver, "sirt_rows", &solver->measured, page, BF_AS_BUFFER(sums),
          BF_AS_BUFFER(page_get(&solver->weights, task, page)), BF_AS_BUFFER(solver->used), BF_AS_BUFFER(mask));
    page_put(&solver->data[ROW_FACTORS], task, page, sums);
    page_put(&solver->data[RESIDUAL], task, page, mask);
}

static void begin(Solver *solver)
{
    BfTask *task = solver->task;
    Pages *columns = &solver->images[COLUMN_SUMS];

    FOR_PAGES (page, columns) {
        SCOPE(task);
        BfFrames *ones = page_blank(columns, task, page);
        SWEEP(solver, "fill_support", columns, page, BF_AS_BUFFER(ones));
        page_put(columns, task, page, ones);
    }
    solver->projector->forward(solver->projector, task, columns, keep_rows, solver);
    solver->projector->adjoint(solver->projector, task, &solver->data[RESIDUAL], keep_page, columns);
}

static void keep_residual(BfTask *task, gint64 page, BfFrames *projected, void *data)
{
    Solver *solver = data;
    BfFrames *residual = page_blank(&solver->data[RESIDUAL], task, page);

    sum_misfit(solver, page, projected, FALSE);
    SWEEP(solver, "sirt_residual", &solver->measured, page, BF_AS_BUFFER(projected),
          BF_AS_BUFFER(page_get(&solver->measured, task, page)),
          BF_AS_BUFFER(page_get(&solver->data[ROW_FACTORS], task, page)), BF_AS_BUFFER(residual));
    page_put(&solver->data[RESIDUAL], task, page, residual);
}

static void step_image(BfTask *task, gint64 page, BfFrames *sums, void *data)
{
    Solver *solver = data;
    BfFrames *image = page_get(&solver->images[IMAGE], task, page);

    /* A voxel that hardly any ray touches would get a huge factor. */
    SWEEP(solver, "sirt_image", solver->images, page, BF_AS_BUFFER(sums),
          BF_AS_BUFFER(page_get(&solver->images[COLUMN_SUMS], task, page)), BF_AS_BUFFER(image),
          BF_AS_FLOAT(0.02 * (double)solver->problem->scene.views), BF_AS_FLOAT(solver->problem->step));
    sum_products(solver, solver->image_sums, page_floats(solver->images->shape, page), image, sums);
    page_put(&solver->images[IMAGE], task, page, image);
}

static void iterate(Solver *solver)
{
    solver->projector->forward(solver->projector, solver->task, &solver->images[IMAGE], keep_residual, solver);
    solver->projector->adjoint(solver->projector, solver->task, &solver->data[RESIDUAL], step_image, solver);
}

const Method sirt_method = {.images = 2, .most_iterations = 500, .begin = begin, .iterate = iterate};
