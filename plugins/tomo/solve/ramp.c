/* The ramp filters of a solver. */
#include "common/spectra.h"
#include "solver.h"
#include "tomo/project/orbit.h"

#include <math.h>

static gsize row_bytes(const Problem *problem, gint64 rows)
{
    return 2 * sizeof(float) * problem->length * ((rows + 1) / 2);
}

gsize ramp_memory(const Problem *problem)
{
    return row_bytes(problem, problem->data.height * problem->data.in_page);
}

static BfFrames *table_of(BfTask *task, const double *values, gint64 count, double factor)
{
    g_autofree float *floats = g_new(float, count);

    for (gint64 i = 0; i < count; i++)
        floats[i] = (float)(factor * (values ? values[i] : 1));
    return bf_table(task, floats, sizeof(float) * count);
}

/* With the axis near an edge, a full turn measures only some lines twice. This fades those from 2 to 0 towards that
 * edge. NULL for any other scan. */
static double *blend_of(const Scene *scene)
{
    const double right = (double)scene->columns - 1 - scene->axis, overlap = MAX(MIN(scene->axis, right), 0.5);
    const Orbit orbit = orbit_of(scene->angles, scene->views);

    g_free(orbit.shares);
    if (orbit.arc < 1.98 * G_PI || overlap > 0.4 * (double)scene->columns)
        return NULL;
    double *blend = g_new0(double, scene->columns);
    for (gint64 x = 0; x < scene->columns; x++)
        blend[x] =
            1 + sin(G_PI_2 * CLAMP(((double)x - scene->axis) / (scene->axis < right ? overlap : -overlap), -1, 1));
    return blend;
}

static double *shares_in_use(const Solver *solver)
{
    g_autofree gboolean *held = solver->holds_out ? held_out_views(&solver->problem->scene) : NULL;
    return view_shares(&solver->problem->scene, held);
}

static Ramp make(const Solver *solver, const double *gain, const double *before, const double *after,
                 const double *views, int addressing)
{
    const Problem *problem = solver->problem;
    BfTask *task = solver->task;

    return (Ramp){table_of(task, gain, problem->length, 1 / (double)problem->length),
                  table_of(task, before, problem->scene.columns, 1), table_of(task, after, problem->scene.columns, 1),
                  table_of(task, views, problem->scene.views, 1), addressing};
}

Ramp ramp_for_start(const Solver *solver)
{
    const Problem *problem = solver->problem;
    g_autofree double *gain = g_new0(double, problem->length), *shares = shares_in_use(solver);
    g_autofree double *blend = blend_of(&problem->scene);

    for (gint64 k = 0; k < problem->length; k++)
        gain[k] = problem->ramp[k] * cos(problem->scene.beam.tilt) *
                  (1 + cos(2 * G_PI * frequency_of(k, problem->length))) / 2;
    return make(solver, gain, blend, NULL, shares, ADDRESS_EDGE);
}

/* The ramp would blow up a step at the detector's edge, and then all steps would have to be short. */
static double *taper_of(const Problem *problem)
{
    const gint64 columns = problem->scene.columns;
    g_autofree double *blend = blend_of(&problem->scene);
    double *taper = g_new0(double, columns);
    const double fade = 0.03 * (double)columns;

    for (gint64 x = 0; x < columns; x++) {
        const double inside = problem->is_wide ? MIN(((double)MIN(x, columns - 1 - x) + 0.5) / fade, 1) : 1;
        taper[x] = MAX(sin(G_PI_2 * inside) * sqrt(blend ? blend[x] : 1), 0.25);
    }
    return taper;
}

Ramp ramp_for_steps(const Solver *solver, double step, double variance)
{
    const Problem *problem = solver->problem;
    const Scene *scene = &problem->scene;
    g_autofree double *gain = g_new0(double, problem->length), *shares = shares_in_use(solver),
                      *taper = taper_of(problem);
    const double flat = 0.7 / (usual_step(scene, shares) * 2 * MIN(problem->support[2], (double)scene->size[X] / 2));
    double sum = 0, count = 0;

    for (gint64 view = 0; view < scene->views; view++) {
        sum += shares[view];
        count += shares[view] > 0;
    }
    for (gint64 view = 0; view < scene->views; view++)
        shares[view] = MIN(shares[view] * count / sum, 1);
    /* With a taper above 1 the step could exceed 1 / variance. */
    const double peak = MAX(taper[scene->columns / 4], taper[3 * scene->columns / 4]) > 1 ? 2 : 1;
    for (gint64 k = 0; k < problem->length; k++)
        gain[k] = 1 / (count / (step * sum * MIN(problem->ramp[k], flat)) + peak * variance);
    return make(solver, gain, taper, taper, shares, ADDRESS_ZERO);
}

Ramp ramp_for_scores(const Solver *solver)
{
    g_autofree double *held = shares_in_use(solver);

    for (gint64 view = 0; view < solver->problem->scene.views; view++)
        held[view] = held[view] == 0;
    return make(solver, solver->problem->ramp, NULL, NULL, held, ADDRESS_ZERO);
}

void ramp_add(const Solver *solver, const Ramp *ramp, gint64 page, BfFrames *in, BfFrames *out)
{
    BfTask *task = solver->task;
    const Place place = place_in(solver, &solver->data[0], page);
    const gint64 length = solver->problem->length, pairs = ((gint64)place.height * place.count + 1) / 2;
    SCOPE(task);
    BfFrames *scratch = bf_scratch(task, ramp_memory(solver->problem));

    BF_LAUNCH(task, bf_kernel(task, solver->program, "pack_rows"), bf_grid(length, pairs, 1), BF_AS_VALUE(place),
              BF_AS_BUFFER(in), BF_AS_BUFFER(ramp->before), BF_AS_BUFFER(ramp->views), BF_AS_INT(ramp->addressing),
              BF_AS_INT(length), BF_AS_BUFFER(scratch));
    filtering_convolve(task, scratch, ramp->gain, length, pairs);
    BF_LAUNCH(task, bf_kernel(task, solver->program, "add_rows"), bf_grid(place.width, pairs, 1), BF_AS_VALUE(place),
              BF_AS_BUFFER(scratch), BF_AS_INT(length), BF_AS_BUFFER(ramp->after), BF_AS_BUFFER(ramp->views),
              BF_AS_BUFFER(out));
}
