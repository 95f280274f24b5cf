#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_FLOAT("threshold", 0.1, 0.001, FLT_MAX, "A zinger is brighter than its surroundings by this share of them"),
    BF_BOOL("attenuation", FALSE, "The samples are negative logarithms of intensities"),
    {0},
};

static const BfResult results[] = {
    {"replaced", BF_MERGE_SUM, "Samples that were zingers or dead"},
    {0},
};

static void describe(BfTask *task)
{
    if (bf_inputs(task) != 1 && (bf_inputs(task) != 3 || bf_int(task, "attenuation")))
        bf_fail(task, BF_ERROR_PIPELINE, "it takes frames alone, or intensities with a dark and a flat");
    bf_require_same_size(task);
}

static void process(BfTask *task)
{
    const gboolean has_flat = bf_inputs(task) == 3;

    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_in(task, has_flat ? 1 : 0)), BF_AS_FRAMES(bf_in(task, has_flat ? 2 : 0)),
              BF_AS_INT(has_flat), BF_AS_FRAMES(bf_out(task)), BF_AS_BUFFER(bf_counter(task, "replaced")),
              BF_AS_PROPERTIES);
}

BF_FILTER(
    remove_zingers, .name = "remove-zingers",
    .summary = "Replace small bright or dead spots in raw frames, judged with a dark (input 1) and a flat (2) if given",
    .kind = BF_FRAME, .flags = BF_INPUTS_VARY, .properties = properties, .results = results,
    .kernel_file = "tomo/remove-zingers.cl", .describe = describe, .needs = bf_same_rows, .margin = 3,
    .process = process);
