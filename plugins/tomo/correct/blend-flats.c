/* Any number of sets of flats, and from them a flat for each view. */
#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_LIST("sets", BF_TYPE_INTS, NULL, "For each frame of the input, the set that it belongs to, from 0 on"),
    BF_LIST("places", BF_TYPE_DOUBLES, NULL,
            "For each frame of the output, where it lies among the sets; 1.25 is near set 1"),
    {0},
};

static const char source[] =
    "#include \"beamflow.cl\"\n"
    "kernel void add(BF_IN(in), BF_OUT(mean), float weight) {\n"
    "    BF_EACH_PIXEL(mean);\n"
    "    BF_AT(mean, x, y) += weight * BF_AT(in, x, y);\n"
    "}\n"
    "kernel void blend(BF_IN(means), BF_OUT(out), global const float *places) {\n"
    "    BF_EACH_PIXEL(out);\n"
    "    const int set = places[frame], next = min(set + 1, means_view.count - 1);\n"
    "    BF_AT(out, x, y) = mix(BF_ROW(means, set, 0, y)[x], BF_ROW(means, next, 0, y)[x], places[frame] - set);\n"
    "}\n";

typedef struct {
    gint64 count, *sizes;
} Sets;

typedef struct {
    BfFrames *means;
    gint64 next, end;
} State;

static void describe(BfTask *task)
{
    Sets *sets = bf_shared(task);
    gsize frames, views;
    const double *set_of = bf_list(task, "sets", &frames), *places = bf_list(task, "places", &views);

    if ((gint64)frames != bf_input(task, 0)->length || bf_input(task, 0)->depth > 1 || frames == 0)
        bf_fail(task, BF_ERROR_PIPELINE, "sets must have a value for each of the 2-D frames, but has %zu", frames);
    sets->sizes = bf_keep(task, g_new0(gint64, frames + 1), g_free);
    for (gsize i = 0; i < frames; i++)
        sets->sizes[set_of[i] >= 0 && set_of[i] < (double)frames ? (gsize)set_of[i] : frames]++;
    gint64 members = 0;
    while (sets->count < (gint64)frames && sets->sizes[sets->count])
        members += sets->sizes[sets->count++];
    if (members < (gint64)frames)
        bf_fail(task, BF_ERROR_PIPELINE, "sets must count from 0 and leave none out, but there is no set %ld",
                sets->count);
    for (gsize i = 0; i < views; i++)
        if (!(places[i] >= 0 && places[i] <= (double)sets->count - 1))
            bf_fail(task, BF_ERROR_PIPELINE, "the place %g lies outside the sets 0 to %ld", places[i], sets->count - 1);
    bf_output(task)->length = (gint64)views;
}

static void needs(BfTask *task G_GNUC_UNUSED, int port G_GNUC_UNUSED, BfRegion *region)
{
    region->first = 0;
    region->end = BF_ALL;
}

static gsize memory(BfTask *task, const BfRegion *region, gint64 batch G_GNUC_UNUSED)
{
    return sizeof(float) * ((Sets *)bf_shared(task))->count * bf_output(task)->width * (region->row_end - region->row);
}

static void process(BfTask *task)
{
    const Sets *sets = bf_shared(task);
    State *state = bf_state(task);
    BfFrames *in = bf_in(task, 0);
    gsize frames;
    const double *set_of = bf_list(task, "sets", &frames);

    if (!state->means) {
        state->means = bf_hold(task, bf_new_frames(task, sets->count));
        bf_clear(task, state->means);
    }
    for (gint64 i = 0; i < in->count; i++) {
        const gint64 set = (gint64)set_of[in->first + i];
        BfFrames *mean = bf_slice(task, state->means, set, 1);
        BF_LAUNCH(task, bf_kernel(task, NULL, "add"), bf_grid_of(mean), BF_AS_FRAMES(bf_slice(task, in, i, 1)),
                  BF_AS_FRAMES(mean), BF_AS_FLOAT(1 / (double)sets->sizes[set]));
    }
}

static void flush(BfTask *task)
{
    State *state = bf_state(task);

    state->next = bf_wanted(task)->first;
    state->end = bf_wanted(task)->end;
}

static void emit(BfTask *task)
{
    State *state = bf_state(task);
    const gint64 count = MIN(bf_batch(task), state->end - state->next);
    float *table = count > 0 ? bf_host_scratch(task, sizeof(float) * count) : NULL;
    gsize views;
    const double *places = bf_list(task, "places", &views);

    if (!table)
        return;
    for (gint64 i = 0; i < count; i++)
        table[i] = (float)places[state->next++];
    BfFrames *out = bf_new_frames(task, count);
    BF_LAUNCH(task, bf_kernel(task, NULL, "blend"), bf_grid_of(out), BF_AS_FRAMES(state->means), BF_AS_FRAMES(out),
              BF_AS_BUFFER(bf_table(task, table, sizeof(float) * count)));
    bf_emit(task, out);
}

BF_FILTER(blend_flats, .name = "blend-flats",
          .summary = "Average sets of flats, and blend neighbouring sets into a flat for each view", .kind = BF_STREAM,
          .properties = properties, .kernel_source = source, .shared_size = sizeof(Sets), .state_size = sizeof(State),
          .describe = describe, .needs = needs, .memory = memory, .process = process, .flush = flush, .emit = emit);
