#include "internal.h"

static const BfProperty no_properties[] = {{0}};
static const BfResult no_results[] = {{0}};

static void describe_gather(BfTask *task)
{
    BfFormat *out = bf_output(task);

    bf_require_same_size(task);
    for (int port = 1; port < bf_inputs(task); port++) {
        const BfFormat *in = bf_input(task, port);
        out->length = out->length == BF_UNKNOWN || in->length == BF_UNKNOWN ? BF_UNKNOWN : out->length + in->length;
        out->missing_planes = out->missing_planes || in->missing_planes ? BF_UNKNOWN : 0;
        out->sample = in->sample == out->sample ? out->sample : BF_F32;
    }
}

const BfPlugin bf_gather_plugin = {.filter = {.name = "[gather]",
                                              .kind = BF_STREAM,
                                              .flags = BF_ANYWHERE | BF_INPUTS_VARY,
                                              .properties = no_properties,
                                              .results = no_results,
                                              .describe = describe_gather}};

BfStore *bf_staged_store(const BfStep *end)
{
    return *(BfStore **)end->stager->shared;
}

static void open_store(BfTask *task)
{
    *(BfStore **)bf_shared(task) = bf_store_new(task);
}

static void stage_in(BfTask *task)
{
    bf_store_take_input(task, bf_staged_store(task->step));
}

static void stage_out(BfTask *task)
{
    bf_store_fill_output(task, bf_staged_store(task->step));
}

const BfPlugin bf_stage_in_plugin = {.filter = {.name = "[stage]",
                                                .kind = BF_SINK,
                                                .inputs = 1,
                                                .flags = BF_RAW_SAMPLES,
                                                .properties = no_properties,
                                                .results = no_results,
                                                .shared_size = sizeof(BfStore *),
                                                .start = open_store,
                                                .process = stage_in}};

const BfPlugin bf_stage_out_plugin = {.filter = {.name = "[staged]",
                                                 .kind = BF_SOURCE,
                                                 .properties = no_properties,
                                                 .results = no_results,
                                                 .needs = bf_same_rows,
                                                 .process = stage_out}};
