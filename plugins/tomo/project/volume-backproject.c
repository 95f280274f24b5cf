/* Projections of attenuation to slices, by Feldkamp, Davis and Kress: weights, ramp filter along the
 * rows and back-projection. A tilt of the axis makes it laminography. */
#include "filtering.h"
#include "orbit.h"
#include "slab.h"

#include <math.h>

static const BfProperty properties[] = {
    BEAM_PROPERTIES, NUMBER_PROPERTY, ANGLE_PROPERTIES(360), RECONSTRUCTION_PROPERTIES, {0},
};

typedef struct {
    Slabs slabs;
    Filtering filtering;
    Orbit orbit;
    Beam beam;
} Setup;

typedef struct {
    Slab slab;
    BfFrames *gain, *places;
} State;

static Pose pose_of(BfTask *task, gint64 view, gint64 slice G_GNUC_UNUSED)
{
    const Setup *setup = bf_shared(task);
    Pose pose = filtering_pose(&setup->filtering, &setup->beam, view);

    pose.weight = setup->orbit.shares[view] * cos(setup->beam.tilt);
    return pose;
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0), *out = bf_output(task);
    const gint64 views = count_projections(task);
    Setup *setup = bf_shared(task);

    slab_check_input(task, views);
    filtering_describe(&setup->filtering, task, views);
    if (bf_failed(task))
        return;
    setup->beam = beam_describe(task, in->width, in->height);
    setup->orbit = orbit_of(setup->filtering.angles, views);
    bf_keep(task, setup->orbit.shares, g_free);
    setup->slabs.volume = (Volume){.views = views,
                                   .size = {out->width, out->height, in->height},
                                   .columns = setup->filtering.length,
                                   .addressing = (int)bf_int(task, "padding")};
    slab_describe(task, pose_of, FALSE);
    if (!bf_failed(task))
        orbit_check(&setup->orbit, task, &setup->beam, setup->filtering.axis - (double)setup->filtering.left);
}

static gsize memory(BfTask *task, const BfRegion *region, gint64 batch)
{
    const Setup *setup = bf_shared(task);
    BfRegion input = *region;

    slab_needs(task, 0, &input);
    return slab_memory(task, region, batch) +
           2 * sizeof(float) * setup->filtering.length * (input.row_end - input.row) * batch;
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);
    g_autofree float *places = g_new(float, setup->slabs.volume.views);

    for (gint64 i = 0; i < setup->slabs.volume.views; i++)
        places[i] = (float)orbit_place(&setup->orbit, setup->filtering.angles[i]);
    state->places = bf_hold(task, bf_table(task, places, sizeof(float) * setup->slabs.volume.views));
    state->gain = filtering_upload(&setup->filtering, task);
}

static void process(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const Filtering *filtering = &setup->filtering;
    const State *state = bf_state(task);
    BfFrames *in = bf_in(task, 0), *rows = bf_new_shaped(task, in->count, 2 * filtering->length, in->rows, 1);

    /* slab_add() refuses surplus views, which have no place. */
    if (state->slab.received + in->count <= setup->slabs.volume.views)
        BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid(filtering->length, in->rows, in->count), BF_AS_FRAMES(in),
                  BF_AS_BUFFER(rows), BF_AS_INT(filtering->length), BF_AS_INT(filtering->left),
                  BF_AS_INT(setup->slabs.volume.addressing), BF_AS_FLOAT(filtering->axis),
                  BF_AS_FLOAT(setup->beam.center_row), BF_AS_FLOAT(setup->beam.sense / setup->beam.distance),
                  BF_AS_INT(setup->beam.is_fan), BF_AS_BUFFER(state->places), BF_AS_INT(state->slab.received),
                  BF_AS_FLOAT(setup->orbit.arc));
    filtering_apply(task, rows, state->gain);
    slab_add(task, rows, 2);
}

BF_FILTER(volume_backproject, .name = "volume-backproject",
          .summary = "Reconstruct slices from cone-beam or laminographic projections of attenuation", .kind = BF_STREAM,
          .properties = properties, .kernel_file = "tomo/feldkamp.cl", .batch = VOLUME_VIEWS,
          .shared_size = sizeof(Setup), .state_size = sizeof(State), .describe = describe, .needs = slab_needs,
          .memory = memory, .start = start, .process = process, .flush = slab_flush, .emit = slab_emit);
