/* Finds the axis under which noisy sinograms are likeliest. axis-likelihood.c has the model. */
#include "axis.h"
#include "tomo/project/turn.h"

static const BfProperty properties[] = {ANGLE_PROPERTIES(180), {0}};

static const BfResult results[] = {
    {"axis", BF_MERGE_LAST, "Column of the axis, with the centre of column 0 at 0; absent if no views match"},
    {"uncertainty", BF_MERGE_LAST, "Standard error of the axis, in columns"},
    {"lead", BF_MERGE_LAST, "The natural logarithm of its odds against the next best axis"},
    {"fit", BF_MERGE_LAST, "How well opposite views match: about 1 if as well as neighbours do, and 0 if not at all"},
    {0},
};

static void describe(BfTask *task)
{
    *(SortedViews *)bf_shared(task) = describe_views(task);
}

static gsize memory(BfTask *task, const BfRegion *region G_GNUC_UNUSED, gint64 batch G_GNUC_UNUSED)
{
    const BfFormat *in = bf_input(task, 0);
    const int count = in->length > 0 ? (int)MIN(in->length, MOST_SINOGRAMS) : MOST_SINOGRAMS;

    return sizeof(float) * count * in->height * in->width + likelihood_bytes(count, (int)in->width);
}

static void process(BfTask *task)
{
    keep_sinograms(task, bf_shared(task), bf_state(task));
}

static void flush(BfTask *task)
{
    const Sinograms *kept = bf_state(task);

    if (!kept->count) {
        bf_fail(task, BF_ERROR_INPUT, "it got no sinogram");
        return;
    }
    const Likeliest found = find_likeliest(kept->bands, kept->count);
    if (found.estimate.error > 0) {
        publish_estimate(task, "axis", "uncertainty", found.estimate);
        bf_publish(task, "lead", found.lead);
        bf_publish(task, "fit", found.fit);
    }
}

BF_FILTER(axis_from_texture, .name = "axis-from-texture",
          .summary = "Find the likeliest axis of noisy parallel-beam sinograms, however wide the sample; pass them on",
          .kind = BF_STREAM, .flags = BF_ON_HOST, .properties = properties, .results = results,
          .shared_size = sizeof(SortedViews), .state_size = sizeof(Sinograms), .describe = describe, .memory = memory,
          .process = process, .flush = flush);
