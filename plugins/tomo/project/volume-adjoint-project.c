/* Projections to slices in any beam, with no filter and no weights. */
#include "rays-filter.h"
#include "slab.h"

static const BfProperty properties[] = {
    BEAM_PROPERTIES,
    NUMBER_PROPERTY,
    ANGLE_PROPERTIES(360),
    BF_UINT("slices", 0, 0, 65536,
            "Their number, with their middle facing the detector's; 0 takes the detector's rows"),
    ADJOINT_PROPERTIES,
    {0},
};

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    const gint64 views = count_projections(task);
    Scene scene;

    slab_check_input(task, views);
    scene_from_views(&scene, task, views);
    scene.rows = in->height;
    scene.size[Z] = bf_int(task, "slices") ? bf_int(task, "slices") : scene.rows;
    scene.z = (double)(scene.rows - scene.size[Z]) / 2;
    scene.beam = beam_describe(task, scene.columns, scene.rows);
    rays_filter_describe(task, &scene);
    bf_output(task)->length = in->length ? scene.size[Z] : 0;
}

static void process(BfTask *task)
{
    RaysFilter *state = bf_state(task);
    BfFrames *in = bf_in(task, 0);

    if (state->received + in->count > state->rays.scene.views)
        slab_refuse_count(task, BF_ERROR_INPUT, state->rays.scene.views, "more than ", state->rays.scene.views);
    else
        pages_put_layers(&state->data, task, state->received, in);
    state->received += in->count;
}

static void flush(BfTask *task)
{
    RaysFilter *state = bf_state(task);

    state->complete = state->received == state->rays.scene.views;
    if (state->complete)
        state->rays.projector.adjoint(&state->rays.projector, task, &state->data, keep_page, &state->image);
    else if (bf_input(task, 0)->length)
        slab_refuse_count(task, BF_ERROR_INPUT, state->rays.scene.views, "", state->received);
}

static void emit(BfTask *task)
{
    RaysFilter *state = bf_state(task);
    const gint64 count = state->complete ? MIN(bf_batch(task), state->rays.scene.size[Z] - state->emitted) : 0;

    if (count == 0)
        return;
    BfFrames *out = bf_new_frames(task, count);
    rays_get_slices(&state->rays, task, &state->image, out, (gint64[]){0, 0, state->emitted}, 1);
    bf_emit(task, out);
    state->emitted += count;
}

BF_FILTER(volume_adjoint_project, .name = "volume-adjoint-project",
          .summary = "Back-project projections, as the exact adjoint of volume-forward-project",
          .properties = properties, .describe = describe, .process = process, .flush = flush, .emit = emit,
          RAYS_FILTER);
