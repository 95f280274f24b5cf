#include "test.h"

static Trial *current;

static const BfProperty properties[] = {
    BF_UINT("index", 0, 0, MOST_STACKS - 1, "Which of the trial's stacks"),
    BF_BOOL("live", FALSE, "Hide the stream's length"),
    {0},
};

static void describe_in(BfTask *task)
{
    const Stack *stack = current->inputs[bf_int(task, "index")];
    BfFormat *out = bf_output(task);

    g_assert_nonnull(stack);
    out->width = stack->width;
    out->height = stack->height;
    out->depth = stack->depth;
    out->is_complex = stack->is_complex;
    out->length = bf_int(task, "live") ? BF_UNKNOWN : stack->count;
}

static void process_in(BfTask *task)
{
    const Stack *stack = current->inputs[bf_int(task, "index")];
    BfFrames *out = bf_out(task);

    if (bf_int(task, "live"))
        bf_shorten(task, MIN(MIN(out->count, 3), stack->count - out->first), out->depth);
    for (gint64 plane = 0; plane < out->count * out->depth; plane++)
        memcpy((float *)bf_data(out, 0) + plane * out->rows * out->width,
               &AT(stack, 0, out->row, out->first * out->depth + plane), sizeof(float) * out->rows * out->width);
}

static void start_out(BfTask *task)
{
    const BfFormat *in = bf_input(task, 0);
    Stack *stack = current->outputs[bf_int(task, "index")] = stack_new(in->width, in->height, in->depth, 0);
    stack->is_complex = in->is_complex;
}

static void process_out(BfTask *task)
{
    Stack *stack = current->outputs[bf_int(task, "index")];
    const BfFrames *in = bf_in(task, 0);
    const gint64 plane = stack->width * stack->height;

    g_assert_cmpint(in->first, ==, stack->count);
    stack->data = g_renew(float, stack->data, (stack->planes + in->count * in->depth) * plane);
    for (gint64 i = 0; i < in->count; i++, stack->count++, stack->planes += in->depth)
        memcpy(&AT(stack, 0, 0, stack->planes), bf_data(in, i), sizeof(float) * in->depth * plane);
}

BfRegistry *test_registry(void)
{
    static const BfFilter in = {.name = "in",
                                .summary = "A test's input",
                                .kind = BF_SOURCE,
                                .properties = properties,
                                .describe = describe_in,
                                .needs = bf_same_rows,
                                .process = process_in};
    static const BfFilter out = {.name = "out",
                                 .summary = "A test's output",
                                 .kind = BF_SINK,
                                 .flags = BF_IN_TURN,
                                 .properties = properties,
                                 .start = start_out,
                                 .process = process_out};
    static BfRegistry *registry;

    if (!registry) {
        registry = bf_registry_new();
        g_assert_cmpstr(bf_registry_problems(registry)[0], ==, NULL);
        g_assert_true(bf_registry_add(registry, &in, NULL) && bf_registry_add(registry, &out, NULL));
    }
    return registry;
}

gboolean trial_run(Trial *trial, const char *pipeline)
{
    trial_clear(trial);
    g_autoptr(BfGraph) graph = *pipeline == '{' ? bf_graph_from_json(test_registry(), pipeline, -1, &trial->error)
                                                : bf_graph_parse(test_registry(), (const char *[]){pipeline, NULL},
                                                                 BF_PARSE_DEFAULT, &trial->error);
    if (!graph)
        return FALSE;
    for (const char *const *name = (const char *[]){"stack-in", "stack-out", NULL}; *name; name++)
        if (bf_graph_find(graph, *name, NULL))
            bf_node_set_pointer(bf_graph_find(graph, *name, NULL), "stack", trial->stack, NULL);

    g_autoptr(BfRun) run = bf_run_new(graph, trial->resources ? trial->resources : test_resources());
    for (gsize limit = 0; limit < G_N_ELEMENTS(trial->limits); limit++)
        bf_run_set_limit(run, (BfLimit)limit, trial->limits[limit]);
    current = trial;
    const gboolean ok = bf_run_execute(run, &trial->error);
    current = NULL;
    g_autofree char *summary = bf_run_to_json(run);
    trial->summary = json_from_string(summary, NULL);
    return ok;
}

void trial_clear(Trial *trial)
{
    for (int i = 0; i < MOST_STACKS; i++)
        g_clear_pointer(&trial->outputs[i], stack_free);
    g_clear_pointer(&trial->summary, json_node_unref);
    g_clear_error(&trial->error);
}

double trial_number(const Trial *trial, const char *path)
{
    g_autoptr(JsonNode) matches = json_path_query(path, trial->summary, NULL);
    if (!matches || json_array_get_length(json_node_get_array(matches)) == 0)
        g_error("the summary has no %s", path);
    return json_array_get_double_element(json_node_get_array(matches), 0);
}

#define TAKE_INPUTS(trial, last)                                                                                       \
    do {                                                                                                               \
        va_list args;                                                                                                  \
        va_start(args, last);                                                                                          \
        for (int i = 0; ((trial).inputs[i] = va_arg(args, const Stack *)); i++)                                        \
            g_assert_cmpint(i + 1, <, MOST_STACKS);                                                                    \
        va_end(args);                                                                                                  \
    } while (0)

Stack *run_pipeline(const char *pipeline, ...)
{
    g_auto(Trial) trial = {0};

    TAKE_INPUTS(trial, pipeline);
    trial_run(&trial, pipeline);
    g_assert_no_error(trial.error);
    Stack *whole = g_steal_pointer(&trial.outputs[0]);

    trial.limits[BF_LIMIT_BATCH] = trial.limits[BF_LIMIT_PART] = 1;
    trial_run(&trial, pipeline);
    g_assert_no_error(trial.error);
    if (whole)
        assert_same_bits(trial.outputs[0], whole);
    return whole;
}

void assert_refused(BfError code, const char *part, const char *pipeline, ...)
{
    g_auto(Trial) trial = {0};

    TAKE_INPUTS(trial, pipeline);
    if (trial_run(&trial, pipeline))
        g_error("this should have failed: %s", pipeline);
    assert_contains(trial.error->message, part);
    g_assert_error(trial.error, BF_ERROR, (int)code);
}
