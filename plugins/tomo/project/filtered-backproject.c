/* Sinograms of attenuation to slices: padding, ramp filter and either back-projection. */
#include "direct.h"
#include "filtering.h"
#include "gridding.h"

enum { FOURIER, DIRECT };

static const BfChoice methods[] = {{"fourier", FOURIER, NULL}, {"direct", DIRECT, NULL}, {0}};

static const BfProperty properties[] = {
    BF_ENUM("method", FOURIER, methods, "Grid the spectra, or sum the views for each pixel"),
    ANGLE_PROPERTIES(180),
    RECONSTRUCTION_PROPERTIES,
    {0},
};

typedef struct {
    Filtering filtering;
    Pose *poses;
    GriddingSize size;
} Setup;

typedef struct {
    Direct direct;
    Gridding gridding;
    BfFrames *gain;
} State;

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    Setup *setup = bf_shared(task);

    if (in->depth > 1 || in->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real, 2-D sinograms");
    filtering_describe(&setup->filtering, task, in->height);
    if (bf_failed(task))
        return;
    setup->poses = filtering_parallel_poses(&setup->filtering, task, in->height);
    setup->size = (GriddingSize){in->height, setup->filtering.length, bf_output(task)->width, bf_output(task)->height};
    if (bf_int(task, "method") == FOURIER)
        gridding_expect(task, setup->size);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch)
{
    const Setup *setup = bf_shared(task);
    const gint64 views = bf_input(task, 0)->height;

    if (bf_int(task, "method") == FOURIER)
        return gridding_memory(setup->size, batch);
    return sizeof(float) * (batch + batch % 2) * views * setup->filtering.length +
           direct_memory(setup->filtering.length, views);
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const gint64 views = bf_input(task, 0)->height;
    State *state = bf_state(task);

    if (bf_int(task, "method") == FOURIER) {
        gridding_start(&state->gridding, task, setup->size, setup->poses, setup->filtering.gain);
        return;
    }
    state->gain = filtering_upload(&setup->filtering, task);
    direct_start(&state->direct, task, setup->poses, views, FALSE);
}

static void process(BfTask *task)
{
    BfFrames *in = bf_in(task, 0), *out = bf_out(task);
    const Setup *setup = bf_shared(task);
    const State *state = bf_state(task);
    const gint64 pairs = (in->count + 1) / 2, length = setup->filtering.length;
    const gboolean fourier = bf_int(task, "method") == FOURIER;
    BfFrames *rows = fourier ? bf_scratch(task, gridding_work_bytes(setup->size, in->count))
                             : bf_new_shaped(task, pairs, 2 * length, in->rows, 1);

    BF_LAUNCH(task, bf_kernel(task, NULL, "pad_pairs"), bf_grid(length, in->rows, pairs), BF_AS_FRAMES(in),
              BF_AS_BUFFER(rows), BF_AS_INT(length), BF_AS_INT(setup->filtering.left),
              BF_AS_INT(bf_int(task, "padding")));
    if (fourier) {
        gridding_backproject(&state->gridding, task, rows, out);
        return;
    }
    filtering_apply(task, rows, state->gain);
    direct_backproject(&state->direct, task, rows, 2, out);
}

/* Sinograms 2k and 2k + 1 always share a transform, so that their rounding is the same in any part. */
BF_FILTER(filtered_backproject, .name = "filtered-backproject",
          .summary = "Reconstruct slices from parallel-beam sinograms of attenuation", .kind = BF_FRAME,
          .properties = properties, .kernel_file = "tomo/rows.cl", .granule = 2, .batch = GRIDDING_SLICES,
          .shared_size = sizeof(Setup), .state_size = sizeof(State), .describe = describe, .memory = memory,
          .start = start, .process = process);
