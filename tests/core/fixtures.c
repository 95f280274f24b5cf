#include "fixtures.h"

BfRun *cancelled_run;

static gint64 frame_samples(const BfFrames *frames)
{
    return frames->width * frames->rows * frames->depth;
}

static void add_partner(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0), *out = bf_out(task);

    g_assert_cmpint(out->first % 2, ==, 0);
    for (gint64 i = 0; i < in->count; i++)
        for (gint64 k = 0; k < frame_samples(in); k++)
            ((float *)bf_data(out, i))[k] =
                ((float *)bf_data(in, i))[k] + ((i ^ 1) < in->count ? ((float *)bf_data(in, i ^ 1))[k] : 0);
}

static void estimate_level(BfTask *task)
{
    const BfFrames *first = bf_in(task, 0);

    g_assert_cmpint(first->first, ==, 0);
    g_assert_cmpint(first->rows, ==, first->height);
    *(float *)bf_shared(task) = ((float *)bf_data(first, 0))[frame_samples(first) - 1];
    bf_publish(task, "estimates", 1);
}

static void subtract_level(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0);

    for (gint64 i = 0; i < in->count; i++) {
        for (gint64 k = 0; k < frame_samples(in); k++) {
            ((float *)bf_data(bf_out(task), i))[k] = ((float *)bf_data(in, i))[k] - *(float *)bf_shared(task);
            bf_publish(task, "least", ((float *)bf_data(in, i))[k]);
        }
    }
    bf_publish(task, "sum", (double)(in->count * frame_samples(in)));
    bf_publish(task, "last", (double)(in->first + in->count - 1));
}

static void running_sum(BfTask *task)
{
    BfFrames **previous = bf_state(task), *in = bf_in(task, 0);

    for (gint64 i = 0; i < in->count; i++) {
        BfFrames *sum = bf_new_frames(task, 1);
        for (gint64 k = 0; k < frame_samples(in); k++)
            ((float *)bf_data(sum, 0))[k] =
                ((float *)bf_data(in, i))[k] + (*previous ? ((float *)bf_data(*previous, 0))[k] : 0);
        bf_emit(task, sum);
        bf_release(task, *previous);
        *previous = bf_hold(task, sum);
    }
}

typedef struct {
    BfFrames *frames;
    gint64 emitted;
} Twice;

static void describe_twice(BfTask *task)
{
    bf_output(task)->length *= bf_output(task)->length == BF_UNKNOWN ? 1 : 2;
}

static void hold_batch(BfTask *task)
{
    Twice *twice = bf_state(task);
    bf_release(task, twice->frames);
    *twice = (Twice){bf_hold(task, bf_in(task, 0)), 0};
}

static void emit_next(BfTask *task)
{
    Twice *twice = bf_state(task);
    if (twice->frames && twice->emitted < 2 * twice->frames->count)
        bf_emit(task, bf_slice(task, twice->frames, twice->emitted++ / 2, 1));
}

static void fail_at(BfTask *task)
{
    BfFrames *in = bf_in(task, 0);
    const gboolean now = bf_int(task, "at") >= in->first && bf_int(task, "at") < in->first + in->count;

    bf_copy(task, bf_out(task), 0, in);
    if (now && bf_int(task, "cancel"))
        bf_run_cancel(cancelled_run);
    else if (now)
        bf_fail(task, BF_ERROR_FAILED, "frame %ld is bad", bf_int(task, "at"));
}

static const BfProperty gain_properties[] = {BF_FLOAT("gain", 1, -10, 10, "Factor"), {0}};
static const BfProperty fail_properties[] = {
    BF_UINT("at", 0, 0, G_MAXUINT, "Frame"), BF_BOOL("cancel", FALSE, "Cancel"), {0}};
static const BfResult relative_results[] = {{"sum", BF_MERGE_SUM, "Samples"},
                                            {"least", BF_MERGE_MIN, "Least sample"},
                                            {"last", BF_MERGE_LAST, "Last frame"},
                                            {"estimates", BF_MERGE_SUM, "Estimates made"},
                                            {0}};

static const char KERNELS[] =
    "#include \"beamflow.cl\"\n"
    "kernel void mixed(BF_IN(a), BF_IN(b), BF_OUT(out))\n"
    "{ BF_EACH_PIXEL(out); BF_AT(out, x, y) = BF_AT(a, x, y) + 2 * BF_AT(b, x, y); }\n"
    "kernel void above(BF_IN(in), BF_OUT(out))\n"
    "{ BF_EACH_PIXEL(out); BF_AT(out, x, y) = BF_AT(in, x, y) + bf_get(BF_PLANE(in), x, y - 1, BF_ADDRESS_EDGE); }\n";

static const BfFilter filters[] = {
    {.name = "t-gain", .kind = BF_PIXEL, .properties = gain_properties, .expression = "v * p.gain + y"},
    {.name = "t-join", .kind = BF_PIXEL, .inputs = 2, .expression = "v + 2 * v1"},
    {.name = "t-mix",
     .kind = BF_FRAME,
     .inputs = 2,
     .kernel_source = KERNELS,
     .describe = bf_require_same_size,
     .needs = bf_same_rows},
    {.name = "t-above",
     .kind = BF_FRAME,
     .kernel_source = KERNELS,
     .kernel = "above",
     .needs = bf_same_rows,
     .margin = 1},
    {.name = "t-pairs",
     .kind = BF_FRAME,
     .flags = BF_ON_HOST,
     .needs = bf_same_rows,
     .granule = 2,
     .batch = 4,
     .process = add_partner},
    {.name = "t-relative",
     .kind = BF_FRAME,
     .flags = BF_ON_HOST,
     .results = relative_results,
     .needs = bf_same_rows,
     .shared_size = sizeof(float),
     .estimate = estimate_level,
     .process = subtract_level},
    {.name = "t-running",
     .kind = BF_STREAM,
     .flags = BF_ON_HOST,
     .state_size = sizeof(BfFrames *),
     .process = running_sum},
    {.name = "t-twice",
     .kind = BF_STREAM,
     .flags = BF_ANYWHERE,
     .state_size = sizeof(Twice),
     .describe = describe_twice,
     .process = hold_batch,
     .emit = emit_next},
    {.name = "t-fail",
     .kind = BF_FRAME,
     .flags = BF_ON_HOST,
     .properties = fail_properties,
     .needs = bf_same_rows,
     .process = fail_at},
};

void fixtures_register(void)
{
    static gboolean done;
    for (gsize i = 0; !done && i < G_N_ELEMENTS(filters); i++)
        g_assert_true(bf_registry_add(test_registry(), &filters[i], NULL));
    done = TRUE;
}
