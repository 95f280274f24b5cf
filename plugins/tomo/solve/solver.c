#include "solver.h"

#include "tomo/project/rays.h"

#include <math.h>

/* tv has settled when an iteration changes the image by less than this share. */
static const double SETTLED = 2e-4;
enum { LEAST_ITERATIONS = 10 };

static Shape with_spare(Shape shape, gint64 spare)
{
    shape.layers = (page_count(shape) + spare) * shape.in_page;
    return shape;
}

gsize solver_memory(const Problem *problem)
{
    const gsize image = page_bytes(problem->image), data = page_bytes(problem->data);
    const gsize tables = 4 * sizeof(float) * (problem->length + 2 * problem->scene.columns + 2 * problem->scene.views);

    /* The most that a step has open: the result of a projector, and pages of its own arrays. */
    return MAX((problem->method->images + 2) * image, 5 * data + ramp_memory(problem)) +
           2 * (sums_bytes(problem->image) + sums_bytes(problem->data)) + tables;
}

gsize solver_room(const Problem *problem, gint64 spare)
{
    return problem->method->images * all_page_bytes(problem->image) + 2 * all_page_bytes(problem->data) +
           2 * all_page_bytes(with_spare(problem->data, spare));
}

void solver_start(Solver *solver, BfTask *task, const Problem *problem, const Projector *projector, gint64 spare,
                  gsize room)
{
    *solver = (Solver){.problem = problem,
                       .projector = projector,
                       .task = task,
                       .program = bf_program(task, "tomo/solve.cl", NULL),
                       .image_sums = sums_new(task, problem->image),
                       .data_sums = sums_new(task, problem->data)};
    /* First those that the projectors read again and again. */
    pages_start(&solver->images[1], task, problem->image, &room);
    pages_start(&solver->data[0], task, problem->data, &room);
    pages_start(&solver->data[1], task, problem->data, &room);
    for (int i = 0; i < problem->method->images; i++)
        if (i != 1)
            pages_start(&solver->images[i], task, problem->image, &room);
    pages_start(&solver->measured, task, with_spare(problem->data, spare), &room);
    pages_start(&solver->weights, task, with_spare(problem->data, spare), &room);
}

Place place_in(const Solver *solver, const Pages *pages, gint64 page)
{
    const Problem *problem = solver->problem;
    const Shape shape = pages->shape;
    const gint64 begin = problem->is_volume ? RAYS_BEFORE : 0;

    return (Place){(gint32)shape.width,
                   (gint32)shape.height,
                   (gint32)shape.layers,
                   (gint32)(page * shape.in_page),
                   (gint32)page_layers(shape, page),
                   problem->is_volume,
                   (gint32)begin,
                   (gint32)(begin + problem->scene.size[problem->is_volume ? Z : X]),
                   (float)problem->support[X],
                   (float)problem->support[Y],
                   (float)(problem->support[2] * problem->support[2]),
                   (float)problem->low,
                   (float)problem->high};
}

void solver_take(Solver *solver, gint64 first)
{
    BfTask *task = solver->task;
    BfFrames *in = bf_in(task, 0), *measured = bf_new_like(task, in), *weights = bf_new_like(task, in);

    BF_LAUNCH(task, bf_kernel(task, solver->program, "take_rays"), bf_grid_of(in), BF_AS_FRAMES(in),
              BF_AS_FRAMES(bf_in(task, bf_inputs(task) - 1)), BF_AS_INT(bf_inputs(task) > 1), BF_AS_FRAMES(measured),
              BF_AS_FRAMES(weights));
    pages_put_layers(&solver->measured, task, first, measured);
    pages_put_layers(&solver->weights, task, first, weights);
}

void solver_set_layers(Solver *solver, gint64 image, gint64 data)
{
    for (int i = 0; i < MOST_IMAGES; i++)
        solver->images[i].shape.layers = image;
    solver->measured.shape.layers = solver->weights.shape.layers = data;
    solver->data[0].shape.layers = solver->data[1].shape.layers = data;
}

static BfFrames *used_views(const Solver *solver)
{
    const Scene *scene = &solver->problem->scene;
    g_autofree gboolean *held = held_out_views(scene);
    g_autofree float *used = g_new(float, scene->views);

    for (gint64 view = 0; view < scene->views; view++)
        used[view] = solver->holds_out && held[view] ? 0 : 1;
    return bf_table(solver->task, used, sizeof(float) * scene->views);
}

static void check_progress(const Solver *solver, const Trial *trial, double size)
{
    const double share = sqrt(trial->misfit / solver->survey.energy);

    /* An empty image has a share of 1. */
    if (!isfinite(share + size) || (share > 3 && trial->done >= MIN(LEAST_ITERATIONS, trial->iterations)))
        bf_fail(solver->task, BF_ERROR_FAILED,
                "the solver diverges: in iteration %ld its projections miss the data by %.3g times their size; "
                "do the bounds suit the data, and is step at most 1?",
                trial->done, share);
}

void solver_try(Solver *solver, Trial *trial)
{
    BfTask *task = solver->task;
    const Method *method = solver->problem->method;
    double largest = 0, data[4], image[4];
    SCOPE(task);

    solver->used = used_views(solver);
    for (int i = 0; i < method->images; i++)
        pages_clear(&solver->images[i], task);
    trial->settled = solver->survey.energy == 0;
    if (!trial->settled)
        method->begin(solver);
    for (gint64 scored = 0; !trial->settled && trial->done < trial->iterations && !bf_failed(task);) {
        bf_show_iteration(task, ++trial->done);
        method->iterate(solver);
        sums_read(solver, solver->data_sums, data);
        sums_read(solver, solver->image_sums, image);
        trial->misfit = data[0];
        check_progress(solver, trial, image[0]);
        /* An image of air shrinks to nothing, and would never settle against its own size. */
        largest = MAX(largest, image[0]);
        const double change = largest > 0 ? sqrt(image[1] / largest) : 0;
        trial->settled = trial->may_stop && trial->done >= LEAST_ITERATIONS && change < SETTLED;
        if (trial->log && trial->done <= LOGGED_ITERATIONS) {
            trial->log->misfit[trial->done - 1] = (float)sqrt(trial->misfit / solver->survey.energy);
            trial->log->change[trial->done - 1] = (float)change;
            trial->log->iterations = (gint32)trial->done;
        }
        if (trial->score && (4 * trial->done > 5 * scored || trial->done == trial->iterations)) {
            scored = trial->done;
            trial->settled = !trial->score(solver, trial->done, trial->data);
        }
    }
    if (method->end)
        method->end(solver);
}

/* Noise, a small share of the data and a small offset in air are no cause. */
static void warn_of_misfit(const Solver *solver, const Trial *trial)
{
    const Survey *survey = &solver->survey;
    const double allowed =
        0.15 * 0.15 * survey->energy + 9 * survey->noise * survey->noise * survey->rays + 0.02 * 0.02 * survey->weight;

    if (trial->misfit > allowed)
        bf_warn_as(solver->task, "solver-misfit",
                   "the slices leave %.0f %% of the data unexplained; the bounds, the support or the geometry may be "
                   "wrong, the strength too high or the iterations too few",
                   100 * sqrt(trial->misfit / survey->energy));
}

void solver_solve(Solver *solver, SolverLog *log)
{
    const Problem *problem = solver->problem;
    const gboolean is_tv = problem->method == &tv_method;
    BfTask *task = solver->task;
    Trial trial = {.iterations = problem->iterations, .may_stop = is_tv && !problem->iterations, .log = log};

    solver->survey = survey_data(solver);
    if (log && (is_tv ? problem->strength == 0 : problem->iterations == 0))
        log->trials = 0;
    solver->strength = problem->strength;
    solver->holds_out = TRUE;
    if (is_tv && solver->strength == 0)
        solver->strength = search_strength(solver, log);
    if (trial.iterations == 0)
        trial.iterations = is_tv ? tv_method.most_iterations : search_iterations(solver, log);
    solver->holds_out = FALSE;
    if (is_tv)
        bf_publish(task, "strength", solver->strength);
    if (problem->search_only) {
        bf_publish(task, "iterations", (double)trial.iterations);
        return;
    }
    solver_try(solver, &trial);
    bf_publish(task, "iterations", (double)trial.done);
    bf_publish(task, "misfit", solver->survey.energy > 0 ? sqrt(trial.misfit / solver->survey.energy) : 0);
    warn_of_misfit(solver, &trial);
    if (trial.may_stop && !trial.settled)
        bf_warn_as(task, "solver-unsettled", "the slices still change after %ld iterations; give more", trial.done);
}
