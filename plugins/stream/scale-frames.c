#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_LIST("factors", BF_TYPE_FLOATS, NULL, "One for each frame"),
    {0},
};

static const char source[] = "#include \"beamflow.cl\"\n"
                             "kernel void scale(BF_IN(in), BF_OUT(out), global const float *factors) {\n"
                             "    BF_EACH_PIXEL(out);\n"
                             "    BF_AT(out, x, y) = factors[out_view.first + frame] * BF_AT(in, x, y);\n"
                             "}\n";

static void describe(BfTask *task)
{
    gsize count;

    bf_list(task, "factors", &count);
    if ((gint64)count != bf_input(task, 0)->length)
        bf_fail(task, BF_ERROR_PIPELINE, "there are %zu factors, and it takes a stream of just that length", count);
}

static void start(BfTask *task)
{
    gsize count;
    const double *factors = bf_list(task, "factors", &count);
    float *table = bf_host_scratch(task, sizeof(float) * count);

    for (gsize i = 0; table && i < count; i++)
        table[i] = (float)factors[i];
    if (table)
        *(BfFrames **)bf_state(task) = bf_hold(task, bf_table(task, table, sizeof(float) * count));
}

static void process(BfTask *task)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_BUFFER(*(BfFrames **)bf_state(task)));
}

BF_FILTER(scale_frames, .name = "scale-frames", .summary = "Multiply each frame by a factor of its own",
          .kind = BF_FRAME, .properties = properties, .kernel_source = source, .state_size = sizeof(BfFrames *),
          .describe = describe, .needs = bf_same_rows, .start = start, .process = process);
