/* Slices to projections, in any beam. */
#include "rays-filter.h"

static const BfProperty properties[] = {
    BEAM_PROPERTIES,
    ANGLE_PROPERTIES(360),
    BF_UINT("rows", 0, 0, 65536, "Height of the detector, whose middle faces the volume's; 0 takes the slices' number"),
    FORWARD_PROPERTIES,
    {0},
};

static void describe(BfTask *task)
{
    const gint64 slices = bf_input(task, 0)->length;
    BfFormat *out = bf_output(task);
    Scene scene;

    if (slices == BF_UNKNOWN)
        bf_fail(task, BF_ERROR_PIPELINE, "it must know the number of slices, so it takes no live stream");
    scene_from_slices(&scene, task);
    scene.size[Z] = MAX(slices, 1);
    scene.rows = bf_int(task, "rows") ? bf_int(task, "rows") : scene.size[Z];
    scene.z = (double)(scene.rows - scene.size[Z]) / 2;
    scene.beam = beam_describe(task, scene.columns, scene.rows);
    rays_filter_describe(task, &scene);
    *out = (BfFormat){scene.columns, scene.rows, 1, slices ? scene.views : 0, .dimensions = 2};
}

static void process(BfTask *task)
{
    RaysFilter *state = bf_state(task);

    rays_put_slices(&state->rays, task, &state->image, bf_in(task, 0), state->received);
    state->received += bf_in(task, 0)->count;
}

static void flush(BfTask *task)
{
    RaysFilter *state = bf_state(task);

    state->complete = state->received > 0;
    if (state->complete)
        state->rays.projector.forward(&state->rays.projector, task, &state->image, keep_page, &state->data);
}

static void emit(BfTask *task)
{
    RaysFilter *state = bf_state(task);
    const gint64 count = state->complete ? MIN(bf_batch(task), state->data.shape.layers - state->emitted) : 0;

    if (count == 0)
        return;
    BfFrames *out = bf_new_frames(task, count);
    pages_get_layers(&state->data, task, state->emitted, out);
    bf_emit(task, out);
    state->emitted += count;
}

BF_FILTER(volume_forward_project, .name = "volume-forward-project",
          .summary = "Project a stream of slices in a cone beam, a fan beam or laminography", .properties = properties,
          .describe = describe, .process = process, .flush = flush, .emit = emit, RAYS_FILTER);
