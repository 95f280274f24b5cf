/* Choosing by held-out views: a trial sees four views in five, and is scored by how well it predicts the fifth. The
 * score is weighted by the ramp, as an error in the image would be; the plain residual chooses too smooth an image. */
#include "solver.h"

#include <math.h>

enum { TRIAL_ITERATIONS = 100, MOST_STRENGTHS = 16, LEAST_VIEWS = 3 };

typedef struct {
    Solver *solver;
    Ramp ramp;
} Scoring;

static void score_page(BfTask *task, gint64 page, BfFrames *projected, void *data)
{
    const Scoring *scoring = data;
    Solver *solver = scoring->solver;
    BfFrames *filtered = page_new(task, solver->measured.shape);

    SWEEP(solver, "held_residual", &solver->measured, page, BF_AS_BUFFER(projected),
          BF_AS_BUFFER(page_get(&solver->measured, task, page)), BF_AS_BUFFER(page_get(&solver->weights, task, page)));
    bf_clear(task, filtered);
    ramp_add(solver, &scoring->ramp, page, projected, filtered);
    sum_products(solver, solver->data_sums, page_floats(solver->measured.shape, page), projected, filtered);
}

static double score(Solver *solver, double tried, SolverLog *log)
{
    SCOPE(solver->task);
    Scoring scoring = {solver, ramp_for_scores(solver)};
    double sums[4];

    solver->projector->forward(solver->projector, solver->task, &solver->images[0], score_page, &scoring);
    sums_read(solver, solver->data_sums, sums);
    if (log && log->trials < LOGGED_TRIALS) {
        log->tried[log->trials] = (float)tried;
        log->scores[log->trials++] = (float)sums[3];
    }
    return sums[3];
}

static double try_strength(Solver *solver, double strength, SolverLog *log)
{
    const gint64 given = solver->problem->iterations;
    Trial trial = {.iterations = given ? MIN(given, TRIAL_ITERATIONS) : TRIAL_ITERATIONS, .may_stop = TRUE, .log = log};

    solver->strength = strength;
    solver_try(solver, &trial);
    return score(solver, strength, log);
}

/* Walks by factors of two, from about the noise that a back-projection of the weighted rays has. */
double search_strength(Solver *solver, SolverLog *log)
{
    const Survey *survey = &solver->survey;
    const double views = (double)solver->problem->scene.views;
    const double guess = survey->noise * sqrt(views * exp(survey->log_mean));
    double best = guess > 0 && isfinite(guess) ? exp2(round(log2(guess))) : 1;

    if (views < LEAST_VIEWS || survey->energy == 0)
        return best;
    double least = try_strength(solver, best, log), factor = 2;
    for (int trials = 1; trials < MOST_STRENGTHS && !bf_failed(solver->task); trials++) {
        const double next = try_strength(solver, best * factor, log);
        if (next < least * (1 - 1e-4)) {
            least = next;
            best *= factor;
        } else if (trials == 1) {
            factor = 0.5;
        } else {
            break;
        }
    }
    /* All views weigh that much more than those of a trial. */
    return 1.25 * best;
}

typedef struct {
    SolverLog *log;
    gint64 best;
    double least;
} Record;

static gboolean score_iteration(Solver *solver, gint64 iteration, void *data)
{
    Record *record = data;
    const double now = score(solver, (double)iteration, record->log);

    if (now < record->least * (1 - 1e-3)) {
        record->least = now;
        record->best = iteration;
    }
    return iteration < 2 * record->best + 4;
}

gint64 search_iterations(Solver *solver, SolverLog *log)
{
    Record record = {log, 1, INFINITY};
    Trial trial = {
        .iterations = solver->problem->method->most_iterations, .score = score_iteration, .data = &record, .log = log};

    if (solver->problem->scene.views < LEAST_VIEWS)
        return trial.iterations / 10;
    solver_try(solver, &trial);
    return record.best;
}
