/* Sinograms to slices, by an iterative method. The slabs are fixed by the stream alone. */
#include "solver.h"
#include "tomo/project/planar.h"

/* Total variation ties a slab to its neighbours, so it is solved with a halo of one page on each side. */
enum { PAGE = GRIDDING_SLICES, TV_SLAB = 8 * PAGE };

static const BfProperty properties[] = {
    ANGLE_PROPERTIES(180),
    SOLVER_PROPERTIES,
    BF_UINT("log-slice", 0, 0, G_MAXINT, "The slice whose slab is logged"),
    {0},
};

typedef struct {
    Problem problem;
    gint64 slab, halo, slices;
} Setup;

typedef struct {
    Planar planar;
    Solver solver;
    gint64 received, emitted; /* in the stream */
    gint64 solved;            /* the slices before this one are ready */
} State;

/* The slab that holds a slice, with its halo. */
static BfRegion slab_around(const Setup *setup, gint64 slice)
{
    const gint64 first = slice - slice % setup->slab;
    return (BfRegion){MAX(first - setup->halo, 0), MIN(first + setup->slab + setup->halo, setup->slices), 0, BF_ALL};
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    Setup *setup = bf_shared(task);
    Problem *problem = &setup->problem;

    if (in->length == BF_UNKNOWN)
        bf_fail(task, BF_ERROR_PIPELINE, "it must know the number of sinograms, so it takes no live stream");
    problem_describe(problem, task, in->height);
    if (bf_failed(task))
        return;
    setup->slices = in->length;
    setup->slab = problem->method == &tv_method ? TV_SLAB : PAGE;
    setup->halo = problem->method == &tv_method ? PAGE : 0;
    /* Then a second slab would only repeat the first. */
    if (setup->slices <= setup->slab + 2 * setup->halo)
        setup->slab += 2 * setup->halo;
    const gint64 layers = CLAMP(in->length, 1, setup->slab + 2 * setup->halo), size = problem->scene.size[X];
    problem->image = (Shape){size, size, layers, MIN(layers, PAGE)};
    problem->data = (Shape){in->width, in->height, layers, MIN(layers, PAGE)};
    bf_self(task)->granule = setup->slab;
    bf_self(task)->room = solver_room(problem, setup->slices > layers);
}

static void needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    const Setup *setup = bf_shared(task);
    *region = (BfRegion){slab_around(setup, region->first).first, slab_around(setup, region->end - 1).end, 0, BF_ALL};
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    const Problem *problem = bf_shared(task);
    const gsize projecting =
        planar_memory(&problem->scene, problem->image.in_page) + page_bytes(problem->image) + page_bytes(problem->data);
    const gsize taking = 2 * sizeof(float) * problem->data.width * problem->data.height * batch;

    return MAX(projecting, taking) + solver_memory(problem);
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);

    planar_start(&state->planar, task, &setup->problem.scene);
    solver_start(&state->solver, task, &setup->problem, &state->planar.projector,
                 setup->slices > setup->problem.data.layers, bf_room(task));
    state->solved = state->emitted = bf_wanted(task)->first;
    state->received = slab_around(setup, state->emitted).first;
}

/* The input is a ring of pages, with one to spare for a batch that reaches into the next slab. */
static void process(BfTask *task)
{
    State *state = bf_state(task);

    state->solver.measured.shift = state->solver.weights.shift = 0;
    solver_take(&state->solver, state->received);
    state->received += bf_in(task, 0)->count;
}

static void solve_slab(BfTask *task, BfRegion slab)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);
    const gint64 logged = bf_int(task, "log-slice");

    state->solver.measured.shift = state->solver.weights.shift = slab.first / PAGE;
    solver_set_layers(&state->solver, slab.end - slab.first, slab.end - slab.first);
    solver_solve(&state->solver, logged / setup->slab == state->emitted / setup->slab ? setup->problem.log : NULL);
    state->solved = MIN(state->emitted + setup->slab, setup->slices);
}

static void emit(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const Problem *problem = &setup->problem;
    State *state = bf_state(task);
    const BfRegion slab = slab_around(setup, state->emitted);

    if (state->emitted >= MIN(bf_wanted(task)->end, setup->slices) || state->received < slab.end)
        return;
    if (state->emitted == state->solved)
        solve_slab(task, slab);
    const gint64 layer = state->emitted - slab.first;
    const gint32 corner[] = {(gint32)problem->corner[X], (gint32)problem->corner[Y]};
    BfFrames *out = bf_new_frames(task, MIN(MIN(bf_batch(task), PAGE - layer % PAGE), state->solved - state->emitted));
    BfFrames *slices = bf_slice(task, page_get(&state->solver.images[0], task, layer / PAGE), layer % PAGE, out->count);
    BF_LAUNCH(task, bf_kernel(task, state->solver.program, "cut_window"), bf_grid_of(out), BF_AS_FRAMES(slices),
              BF_AS_VALUE(corner), BF_AS_FLOAT(problem->scale), BF_AS_FRAMES(out));
    bf_emit(task, out);
    state->emitted += out->count;
}

BF_FILTER(solve, .name = "solve",
          .summary = "Reconstruct slices iteratively from parallel-beam sinograms of attenuation, and their weights",
          .kind = BF_STREAM, .flags = BF_INPUTS_VARY, .properties = properties, .results = solver_results,
          .batch = PAGE, .shared_size = sizeof(Setup), .state_size = sizeof(State), .describe = describe,
          .needs = needs, .memory = memory, .start = start, .process = process, .emit = emit);
