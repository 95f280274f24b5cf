/* Projections to slices in any beam, by an iterative method. Rays cross the slices, so the volume is solved whole. */
#include "solver.h"
#include "tomo/project/orbit.h"
#include "tomo/project/rays.h"
#include "tomo/project/slab.h"

#include <math.h>

static const BfProperty properties[] = {
    BEAM_PROPERTIES, NUMBER_PROPERTY, ANGLE_PROPERTIES(360), SOLVER_PROPERTIES, {0},
};

typedef struct {
    Problem problem;
    Rays rays;
} Setup;

typedef struct {
    Rays rays;
    Solver solver;
    gint64 received, emitted;
    gboolean complete;
} State;

/* The slices beyond the detector's edge at `row` that the rays of a cone pass through. */
static gint64 margin_at(const Problem *problem, double row)
{
    const Beam *beam = &problem->scene.beam;
    const double reach = (double)problem->scene.size[X] / 2 / beam->distance;

    return beam->is_fan || beam->tilt != 0 ? 0 : (gint64)ceil(MIN(fabs(row - beam->center_row) * reach, 65536));
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 views = count_projections(task);
    Setup *setup = bf_shared(task);
    Problem *problem = &setup->problem;
    Scene *scene = &problem->scene;

    slab_check_input(task, views);
    problem_describe(problem, task, views);
    scene->rows = in->height;
    scene->beam = beam_describe(task, in->width, in->height);
    if (bf_failed(task))
        return;
    const Orbit orbit = orbit_of(scene->angles, views);
    g_free(orbit.shares);
    orbit_check(&orbit, task, &scene->beam, scene->axis);
    problem->corner[Z] = margin_at(problem, 0);
    scene->z = -(double)problem->corner[Z];
    scene->size[Z] = problem->corner[Z] + scene->rows + margin_at(problem, (double)scene->rows - 1);
    rays_prepare(&setup->rays, task, scene);
    problem->is_volume = TRUE;
    problem->image = setup->rays.image;
    problem->data = setup->rays.data;
    bf_output(task)->length = in->length ? scene->rows : 0;
    bf_self(task)->room = solver_room(problem, 0);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    const Setup *setup = bf_shared(task);
    const gsize taking = 2 * sizeof(float) * setup->problem.data.width * setup->problem.data.height * batch;

    return MAX(rays_memory(&setup->rays), taking) + solver_memory(&setup->problem);
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);
    gsize room = bf_room(task);

    state->rays = setup->rays;
    rays_start(&state->rays, task, &room);
    solver_start(&state->solver, task, &setup->problem, &state->rays.projector, 0, room);
}

static void process(BfTask *task)
{
    State *state = bf_state(task);
    const gint64 views = state->rays.scene.views;

    if (state->received + bf_in(task, 0)->count > views)
        slab_refuse_count(task, BF_ERROR_INPUT, views, "more than ", views);
    else
        solver_take(&state->solver, state->received);
    state->received += bf_in(task, 0)->count;
}

static void flush(BfTask *task)
{
    const Problem *problem = bf_shared(task);
    State *state = bf_state(task);

    state->complete = state->received == problem->scene.views;
    solver_set_layers(&state->solver, problem->image.layers, problem->data.layers);
    if (state->complete)
        solver_solve(&state->solver, problem->log);
    else if (bf_input(task, 0)->length)
        slab_refuse_count(task, BF_ERROR_INPUT, problem->scene.views, "", state->received);
}

static void emit(BfTask *task)
{
    const Problem *problem = bf_shared(task);
    State *state = bf_state(task);
    const gint64 count = state->complete ? MIN(bf_batch(task), problem->scene.rows - state->emitted) : 0;
    const gint64 corner[] = {problem->corner[X], problem->corner[Y], problem->corner[Z] + state->emitted};

    if (count == 0)
        return;
    BfFrames *out = bf_new_frames(task, count);
    rays_get_slices(&state->rays, task, &state->solver.images[0], out, corner, problem->scale);
    bf_emit(task, out);
    state->emitted += count;
}

BF_FILTER(volume_solve, .name = "volume-solve",
          .summary = "Reconstruct slices iteratively from projections of attenuation in any beam, and their weights",
          .kind = BF_STREAM, .flags = BF_INPUTS_VARY, .properties = properties, .results = solver_results,
          .shared_size = sizeof(Setup), .state_size = sizeof(State), .describe = describe, .memory = memory,
          .start = start, .process = process, .flush = flush, .emit = emit);
