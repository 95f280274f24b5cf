/* A sink whose frames a device may pack: here into every other sample, negated. */
#include "fixtures.h"

enum { WIDTH = 1200, HEIGHT = 1001, FRAMES = 5 };

static struct {
    Stack *halves;
    int packed;
} got;

static void pack(BfTask *task, BfFrames *frames, BfFrames *packed)
{
    const gint64 samples = packed->width / (gint64)sizeof(float);

    BF_LAUNCH(task, bf_kernel(task, NULL, bf_int(task, "broken") ? "missing" : "halve"),
              bf_grid(samples, 1, frames->count), BF_AS_FRAMES(frames), BF_AS_BUFFER(packed), BF_AS_LONG(samples));
}

static void describe(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    bf_accept_packed(task, sizeof(float) * in->width * in->height / 2, pack);
}

static void take_piece(BfTask *task, const void *piece, gsize bytes, void *data)
{
    const float *samples = piece;
    float **next = data;

    for (gsize i = 0; i < bytes / sizeof(float); i += bf_is_packed(task) ? 1 : 2)
        *(*next)++ = bf_is_packed(task) ? -samples[i] : samples[i];
}

static void process(BfTask *task)
{
    const BfFrames *in = bf_in(task, 0);

    for (gint64 i = 0; i < in->count; i++) {
        float *next = &AT(got.halves, 0, 0, in->first + i);
        bf_for_pieces(task, i, take_piece, (void *)&next);
        g_atomic_int_add(&got.packed, bf_is_packed(task));
    }
}

static const BfProperty properties[] = {BF_BOOL("broken", FALSE, "Asks for a kernel that is not there"), {0}};

static const BfFilter halves = {.name = "t-halves",
                                .kind = BF_SINK,
                                .flags = BF_IN_PIECES,
                                .properties = properties,
                                .kernel_source =
                                    "#include \"beamflow.cl\"\n"
                                    "kernel void halve(BF_IN(in), global float *out, long samples) {\n"
                                    "    const long i = get_global_id(0), frame = get_global_id(2);\n"
                                    "    if (i < samples) out[frame * samples + i] = -BF_ROW(in, frame, 0, 0)[2 * i];\n"
                                    "}\n",
                                .describe = describe,
                                .process = process};

static void register_halves(void)
{
    static gboolean done;

    fixtures_register();
    if (!done)
        g_assert_true(bf_registry_add(test_registry(), &halves, NULL));
    done = TRUE;
}

/* The sink must get the same in either form. `slope` is what the pipeline adds for each row. */
static int count_packed(const char *pipeline, gint64 height, gint64 device_memory, float slope)
{
    g_autoptr(Stack) in = stack_random(WIDTH, height, 1, FRAMES, 1), expected = stack_new(WIDTH / 2, height, 1, FRAMES);
    g_autoptr(Stack) out = stack_new(WIDTH / 2, height, 1, FRAMES);
    g_auto(Trial) trial = {.inputs = {in}, .limits[BF_LIMIT_DEVICE_MEMORY] = device_memory};

    FOR_SAMPLES (expected, x, y, frame)
        AT(expected, x, y, frame) = AT(in, 2 * x, y, frame) + slope * (float)y;
    register_halves();
    got.halves = out;
    got.packed = 0;
    g_assert_true(trial_run(&trial, pipeline));
    assert_same_bits(out, expected);
    if (device_memory)
        g_assert_cmpfloat(trial_number(&trial, "$.devices[0].peak_memory"), <=, (double)device_memory);
    return got.packed;
}

TEST("/run/packing/is-for-large-frames-on-a-device")
{
    g_assert_cmpint(count_packed("in ! t-gain gain=1 ! t-halves", HEIGHT, 0, 1), ==, FRAMES);
    g_assert_cmpint(count_packed("in ! t-gain gain=1 ! t-halves", 10, 0, 1), ==, 0);
    g_assert_cmpint(count_packed("in ! t-halves", HEIGHT, 0, 0), ==, 0);
}

TEST("/run/packing/keeps-to-the-budget")
{
    const gint64 frame = (gint64)sizeof(float) * WIDTH * HEIGHT;

    g_assert_cmpint(count_packed("in ! t-gain gain=1 ! t-halves", HEIGHT, 20 * frame, 1), ==, FRAMES);
    for (gint64 frames = 7; frames < 12; frames++)
        count_packed("in ! t-gain gain=1 ! t-halves", HEIGHT, frames * frame, 1);
    g_assert_cmpint(count_packed("in ! t-gain gain=1 ! t-halves", HEIGHT, 6 * frame, 1), ==, 0);
}

TEST("/run/packing/a-failure-ends-the-run")
{
    g_autoptr(Stack) in = stack_random(WIDTH, HEIGHT, 1, FRAMES, 1);

    register_halves();
    assert_refused(BF_ERROR_PIPELINE, "missing", "in ! t-gain ! t-halves broken=true", in, NULL);
}
