#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_BOOL("positive", FALSE, "The samples are transmissions: replace those up to 0 too, and fill empty rows with 1"),
    {0},
};

static const BfResult results[] = {
    {"repaired", BF_MERGE_SUM, "Samples that were replaced"},
    {0},
};

static void process(BfTask *task)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, NULL), bf_grid_of(bf_out(task)), BF_AS_FRAMES(bf_in(task, 0)),
              BF_AS_FRAMES(bf_out(task)), BF_AS_BUFFER(bf_counter(task, "repaired")),
              BF_AS_INT(bf_int(task, "positive")));
}

BF_FILTER(repair, .name = "repair", .summary = "Replace samples that are not finite, by interpolating along the row",
          .kind = BF_FRAME, .properties = properties, .results = results, .kernel_file = "tomo/repair.cl",
          .needs = bf_same_rows, .process = process);
