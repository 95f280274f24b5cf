/* Parallel-beam slices that grow while the scan runs. The chosen rows of the views since the last
 * update make short sinograms, which go the way of filtered-backproject's direct method. */
#include "direct.h"
#include "filtering.h"
#include "slab.h"

static const BfProperty properties[] = {
    BF_LIST("rows", BF_TYPE_INTS, NULL, "Detector rows, one for each frame of an update; if unset, the middle one"),
    BF_UINT("every", 100, 1, G_MAXUINT, "Views between updates; the last view always makes one"),
    NUMBER_PROPERTY,
    ANGLE_PROPERTIES(180),
    RECONSTRUCTION_PROPERTIES,
    {0},
};

typedef struct {
    Filtering filtering;
    Pose *poses;
    gint64 count, every, slices;
    double total_weight;
    gint32 *rows;
} Setup;

typedef struct {
    BfFrames *gain, *rows, *sums;
    BfFrames *waiting, *sinograms; /* projections not yet taken, and the padded rows of those that were */
    gint64 received;
    double weight;
} State;

static void choose_rows(BfTask *task, Setup *setup)
{
    const gint64 height = bf_input(task, 0)->height;
    gsize listed;
    const double *list = bf_list(task, "rows", &listed);

    setup->slices = (gint64)MAX(listed, 1);
    setup->rows = bf_keep(task, g_new(gint32, MAX(listed, 1)), g_free);
    setup->rows[0] = (gint32)(height / 2);
    for (gsize i = 0; i < listed; i++) {
        setup->rows[i] = (gint32)list[i];
        if (setup->rows[i] < 0 || setup->rows[i] >= height)
            bf_fail(task, BF_ERROR_PIPELINE, "row %d lies outside the detector's rows 0 to %ld", setup->rows[i],
                    height - 1);
    }
}

static void describe(BfTask *task)
{
    BfFormat *out = bf_output(task);
    Setup *setup = bf_shared(task);

    setup->count = count_projections(task);
    setup->every = MIN(bf_int(task, "every"), setup->count);
    slab_check_input(task, setup->count);
    choose_rows(task, setup);
    filtering_describe(&setup->filtering, task, setup->count);
    if (bf_failed(task))
        return;
    setup->poses = filtering_parallel_poses(&setup->filtering, task, setup->count);
    for (gint64 i = 0; i < setup->count; i++)
        setup->total_weight += setup->poses[i].weight;
    if (out->length != 0)
        out->length = ((setup->count - 1) / setup->every + 1) * setup->slices;
}

static void needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    const Setup *setup = bf_shared(task);

    *region = (BfRegion){0, BF_ALL, BF_ALL, 0};
    for (gint64 i = 0; i < setup->slices; i++) {
        region->row = MIN(region->row, setup->rows[i]);
        region->row_end = MAX(region->row_end, setup->rows[i] + 1);
    }
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const Setup *setup = bf_shared(task);
    const BfFormat *out = bf_output(task);

    return 2 * sizeof(float) * setup->slices * out->width * out->height +
           sizeof(float) * (setup->slices + 1) * setup->filtering.length * setup->every +
           direct_memory(setup->filtering.length, setup->every);
}

/* Filters and back-projects the sinograms, whose views begin with `first`. */
static BfFrames *backproject(BfTask *task, BfFrames *sinograms, gint64 first)
{
    const Setup *setup = bf_shared(task);
    const State *state = bf_state(task);
    BfFrames *slices = bf_new_shaped(task, setup->slices, bf_output(task)->width, bf_output(task)->height, 1);
    Direct direct;

    filtering_apply(task, sinograms, state->gain);
    direct_start(&direct, task, setup->poses + first, sinograms->rows, FALSE);
    direct_backproject(&direct, task, sinograms, 2, slices);
    bf_release(task, direct.views);
    return slices;
}

static BfFrames *new_sinograms(BfTask *task, gint64 views)
{
    const Setup *setup = bf_shared(task);
    return bf_new_shaped(task, (setup->slices + 1) / 2, 2 * setup->filtering.length, views, 1);
}

static void start(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);
    BfFrames *nothing = new_sinograms(task, 1);

    state->gain = filtering_upload(&setup->filtering, task);
    state->rows = bf_hold(task, bf_table(task, setup->rows, sizeof(gint32) * setup->slices));
    /* The sums start as the slices of an empty view. That builds the FFT and the kernels now, and not
     * while the camera waits. */
    bf_clear(task, nothing);
    state->sums = bf_hold(task, backproject(task, nothing, 0));
}

static void process(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);

    if (state->received + bf_in(task, 0)->count > setup->count)
        slab_refuse_count(task, BF_ERROR_INPUT, setup->count, "more than ", setup->count);
    else
        state->waiting = bf_hold(task, bf_in(task, 0));
}

/* Takes waiting projections, up to the next update. Says whether that is due. */
static gboolean take_rows(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);
    BfFrames *in = state->waiting;
    const gint64 filled = state->received % setup->every;

    if (!state->sinograms)
        state->sinograms = bf_hold(task, new_sinograms(task, MIN(setup->every, setup->count - state->received)));
    const gint64 count = MIN(in->count, state->sinograms->rows - filled);
    BF_LAUNCH(task, bf_kernel(task, NULL, "take_rows"),
              bf_grid(setup->filtering.length, count, state->sinograms->count), BF_AS_FRAMES(in), BF_AS_INT(count),
              BF_AS_BUFFER(state->rows), BF_AS_INT(setup->slices), BF_AS_FRAMES(state->sinograms), BF_AS_INT(filled),
              BF_AS_INT(setup->filtering.left), BF_AS_INT(bf_int(task, "padding")));
    for (gint64 i = 0; i < count; i++)
        state->weight += setup->poses[state->received++].weight;
    state->waiting = count < in->count ? bf_hold(task, bf_slice(task, in, count, in->count - count)) : NULL;
    bf_release(task, in);
    return filled + count == state->sinograms->rows;
}

static void emit(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    State *state = bf_state(task);

    while (state->waiting && take_rows(task)) {
        g_assert(state->sinograms != NULL);
        const gint64 first = state->received - state->sinograms->rows, frame = first / setup->every * setup->slices;
        const gint64 from = MAX(bf_wanted(task)->first - frame, 0),
                     to = MIN(bf_wanted(task)->end - frame, setup->slices);
        BfFrames *slices = backproject(task, state->sinograms, first);

        /* Scaled up for the views to come, so that one grey range suits all updates. */
        BF_LAUNCH(task, bf_kernel(task, NULL, "accumulate"), bf_grid_of(slices), BF_AS_FRAMES(slices),
                  BF_AS_FRAMES(state->sums), BF_AS_FLOAT(setup->total_weight / state->weight));
        bf_release(task, g_steal_pointer(&state->sinograms));
        if (from < to) {
            bf_emit(task, bf_slice(task, slices, from, to - from));
            return;
        }
    }
}

static void flush(BfTask *task)
{
    const Setup *setup = bf_shared(task);
    const State *state = bf_state(task);

    if (state->received < setup->count)
        slab_refuse_count(task, BF_ERROR_INPUT, setup->count, "", state->received);
}

BF_FILTER(live_slices, .name = "live-slices",
          .summary = "Reconstruct a few slices from projections of attenuation while they arrive", .kind = BF_STREAM,
          .properties = properties, .kernel_file = "tomo/live-slices.cl", .shared_size = sizeof(Setup),
          .state_size = sizeof(State), .describe = describe, .needs = needs, .memory = memory, .start = start,
          .process = process, .flush = flush, .emit = emit);
