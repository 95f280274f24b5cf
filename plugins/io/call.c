#include <beamflow-plugin.h>

static const BfProperty properties[] = {
    BF_POINTER("function", "A BfCallback, which acts as this sink's `process`; only the library can set it"),
    BF_POINTER("data", "For the function, which gets it from bf_pointer()"),
    {0},
};

static void describe(BfTask *task)
{
    if (!bf_pointer(task, "function"))
        bf_fail(task, BF_ERROR_PIPELINE, "function is not set; only the library can set it");
}

static void process(BfTask *task)
{
    ((BfCallback)bf_pointer(task, "function"))(task);
}

BF_FILTER(call, .name = "call",
          .summary = "Hand frames to a function of the application, on many threads and in their own sample type",
          .kind = BF_SINK, .flags = BF_RAW_SAMPLES, .properties = properties, .describe = describe, .process = process);
