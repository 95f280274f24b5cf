/* Random valid graphs must finish and match a plain evaluation, a node at a time. */
#include "fixtures.h"

enum { GAIN, MIX, ABOVE, PAIRS, RELATIVE, RUNNING, TWICE, SELECT, AVERAGE, TRANSPOSE, N_KINDS };

typedef struct {
    BfNode *node;
    Stack *value;
    gboolean used;
} Known;

typedef struct {
    GRand *random;
    BfGraph *graph;
    GArray *known;
    int sinks;
    const Stack *expected[MOST_STACKS];
} Builder;

static int pick(Builder *builder, int count)
{
    return g_rand_int_range(builder->random, 0, count);
}

static BfNode *add(Builder *builder, const char *filter, const char *property, double number)
{
    BfNode *node = bf_graph_add(builder->graph, filter, NULL, NULL);
    g_assert_true(!property || bf_node_set_numbers(node, property, &number, 1, NULL));
    return node;
}

static void feed(Builder *builder, Known *from, BfNode *to, int port)
{
    g_assert_true(bf_graph_connect(builder->graph, from->node, to, port, NULL));
    from->used = TRUE;
}

static float evaluate(int kind, const Stack *a, const Stack *b, gint64 x, gint64 y, gint64 i)
{
    double sum = 0;

    switch (kind) {
    case GAIN:
        return AT(a, x, y, i) * 0.5F + (float)y;
    case MIX:
        return AT(a, x, y, MIN(i, a->count - 1)) + 2 * AT(b, x, y, MIN(i, b->count - 1));
    case ABOVE:
        return AT(a, x, y, i) + AT(a, x, MAX(y - 1, 0), i);
    case PAIRS:
        return AT(a, x, y, i) + ((i ^ 1) < a->count ? AT(a, x, y, i ^ 1) : 0);
    case RELATIVE:
        return AT(a, x, y, i) - AT(a, a->width - 1, a->height - 1, 0);
    case TWICE:
        return AT(a, x, y, i / 2);
    case SELECT:
        return AT(a, x, y, a->count / 3 + 2 * i);
    case TRANSPOSE:
        return AT(a, x, i, y);
    default:
        for (gint64 k = 0; k < (kind == RUNNING ? i + 1 : a->count); k++)
            sum += AT(a, x, y, k);
        return (float)(kind == RUNNING ? sum : sum / (double)a->count);
    }
}

/* Mostly the newest, so that chains grow long. */
static Known *pick_input(Builder *builder, const Stack *like)
{
    for (;;) {
        const int count = (int)builder->known->len;
        Known *known =
            &g_array_index(builder->known, Known, !like && pick(builder, 3) ? count - 1 : pick(builder, count));
        if (!like || known->value->height == like->height)
            return known;
    }
}

static void add_filter(Builder *builder)
{
    static const char *const names[] = {"t-gain",    "t-mix",   "t-above", "t-pairs", "t-relative",
                                        "t-running", "t-twice", "select",  "average", "transpose-projections"};
    Known *a = pick_input(builder, NULL), *b = pick_input(builder, a->value);
    const gint64 count = a->value->count, skipped = count / 3;
    const int drawn = pick(builder, N_KINDS + 4), kind = drawn < N_KINDS ? drawn : drawn % 2 ? MIX : TRANSPOSE;
    const gint64 lengths[N_KINDS] = {[MIX] = MAX(count, b->value->count),
                                     [TWICE] = 2 * count,
                                     [SELECT] = (count - skipped + 1) / 2,
                                     [AVERAGE] = 1,
                                     [TRANSPOSE] = a->value->height};
    Known made = {.value = stack_new(a->value->width, kind == TRANSPOSE ? count : a->value->height, 1,
                                     lengths[kind] ? lengths[kind] : count)};

    made.node = add(builder, kind == MIX && builder->known->len % 2 ? "t-join" : names[kind],
                    kind == GAIN        ? "gain"
                    : kind == TRANSPOSE ? "number"
                    : kind == SELECT    ? "first"
                                        : NULL,
                    kind == GAIN ? 0.5 : (double)(kind == SELECT ? skipped : count));
    g_assert_true(kind != SELECT || bf_node_set(made.node, "step", "2", NULL));
    feed(builder, a, made.node, 0);
    if (kind == MIX)
        feed(builder, b, made.node, 1);
    FOR_SAMPLES (made.value, x, y, i)
        AT(made.value, x, y, i) = evaluate(kind, a->value, b->value, x, y, i);
    g_array_append_val(builder->known, made);
}

static void build(Builder *builder, Trial *trial)
{
    const int sources = 1 + pick(builder, 2), height = 5 + pick(builder, 12);

    for (int i = 0; i < sources; i++) {
        const Known source = {add(builder, "in", "index", i),
                              stack_random(40, height, 1, pick(builder, 2) ? height : 1 + pick(builder, 30), i), FALSE};
        g_assert_true(bf_node_set(source.node, "live", pick(builder, 5) ? "false" : "true", NULL));
        trial->inputs[i] = source.value;
        g_array_append_val(builder->known, source);
    }
    for (int filters = 1 + pick(builder, 6); filters > 0; filters--)
        add_filter(builder);
    for (guint i = 0; i < builder->known->len; i++) {
        Known *known = &g_array_index(builder->known, Known, i);
        if (!known->used || pick(builder, 12) == 0) {
            feed(builder, known, add(builder, "out", "index", builder->sinks), 0);
            builder->expected[builder->sinks++] = known->value;
        }
    }
}

static void assert_within_budgets(const Trial *trial, guint32 seed)
{
    g_autoptr(JsonNode) peaks = json_path_query("$.devices[*].peak_memory", trial->summary, NULL);
    const double host = trial_number(trial, "$.peak_memory");
    double device = 0;

    for (guint i = 0; i < json_array_get_length(json_node_get_array(peaks)); i++)
        device = fmax(device, json_array_get_double_element(json_node_get_array(peaks), i));
    if (host > trial_number(trial, "$.host_budget") || device > trial_number(trial, "$.device_budget"))
        g_error("seed %u: it took %.0f bytes on the host and %.0f on a device: %s", seed, host, device,
                json_to_string(trial->summary, FALSE));
}

/* Returns whether the graph was refused its tight budget. */
static gboolean check_graph(guint32 seed, BfResources *two_devices)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(BfGraph) graph = bf_graph_new(test_registry());
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(Known));
    g_auto(Trial) plain = {0}, tight = {0};
    Builder builder = {.random = random, .graph = graph, .known = known};

    build(&builder, &plain);
    g_autofree char *json = bf_graph_to_json(graph);
    g_autoptr(BfGraph) reloaded = bf_graph_from_json(test_registry(), json, -1, NULL);
    g_autofree char *again = bf_graph_to_json(reloaded);
    g_assert_cmpstr(again, ==, json);

    tight = plain;
    tight.resources = pick(&builder, 2) ? two_devices : NULL;
    tight.limits[BF_LIMIT_BATCH] = pick(&builder, 6);
    tight.limits[BF_LIMIT_PART] = pick(&builder, 2) ? pick(&builder, 7) : 0;
    tight.limits[BF_LIMIT_MEMORY] = pick(&builder, 2) ? 0 : 60000 + pick(&builder, 200000);
    tight.limits[BF_LIMIT_DEVICE_MEMORY] = tight.limits[BF_LIMIT_MEMORY] ? 50000 + pick(&builder, 100000) : 0;
    trial_run(&plain, json);
    trial_run(&tight, json);
    const GError *error = plain.error ? plain.error : tight.error;
    if (error && (plain.error || !strstr(error->message, "even the smallest part")))
        g_error("seed %u: %s\n%s", seed, error->message, json);
    for (int i = 0; i < builder.sinks; i++) {
        assert_close(plain.outputs[i], builder.expected[i], 1e-5);
        if (!tight.error)
            assert_same_bits(tight.outputs[i], plain.outputs[i]);
    }
    if (!tight.error)
        assert_within_budgets(&tight, seed);
    for (guint i = 0; i < known->len; i++)
        stack_free(g_array_index(known, Known, i).value);
    return tight.error != NULL;
}

TEST("/run/random-graphs")
{
    g_autoptr(BfResources) two_devices = bf_resources_new(""); /* the best class: all are alike */
    const guint32 graphs = g_test_thorough() ? 10000 : 800;
    guint32 refused = 0;

    fixtures_register();
    for (guint32 seed = 0; seed < graphs; seed++) {
        if (g_test_verbose())
            g_test_message("seed %u", seed);
        refused += check_graph(seed, two_devices);
    }
    g_test_message("%u of %u were refused", refused, graphs);
    g_assert_cmpuint(refused, <=, graphs / 20);
}
