/* What holds for every filter, as a case /registry/NAME for each. `make check-filter-reference`
 * checks that each is in the manual. */
#include "support/test.h"

/* For filters that cannot take plain frames with their defaults: what comes before `! out`. */
static const char *const chains[][2] = {
    {"blend-flats", "in ! blend-flats sets=0,0,1 places=0,0.5,1"},
    {"calculate", "in ! calculate expression=v*x"},
    {"check-flats", "[in, in ! calculate expression=v*0.1f] ! check-flats"},
    {"cone-beam-projection-weight", "in ! cone-beam-projection-weight center-position-x=3 center-position-z=2 "
                                    "source-distance=50 detector-distance=20"},
    {"correlate-stacks", "[in ! stack number=3, in] ! correlate-stacks number=3"},
    {"cross-correlate",
     "[in ! fft dimensions=2 auto-zeropadding=true, in ! fft dimensions=2 auto-zeropadding=true] ! cross-correlate"},
    {"dfi-sinc", "in ! zeropad ! fft ! dfi-sinc"},
    {"filter", "in ! fft ! filter"},
    {"filter-stripes", "in ! fft dimensions=2 ! filter-stripes"},
    {"filter-stripes1d", "in ! fft ! filter-stripes1d"},
    {"general-backproject",
     "in ! general-backproject num-projections=3 region=-1,1,1 center-position-x=3.5 center-position-z=2.5"},
    {"half-acquisition", "in ! crop height=16 ! half-acquisition axis=14"},
    {"ifft", "in ! fft ! ifft"},
    {"lamino-backproject",
     "in ! lamino-backproject num-projections=3 x-region=-2,2,1 y-region=-2,2,1 region=-1,1,1 center=3,2"},
    {"live-slices", "in ! live-slices rows=0 number=3"},
    {"ocl-1liner", "in ! ocl-1liner one-line='out_px=in_0_px+1'"},
    {"opencl", "[in, in] ! opencl kernel=diff"},
    {"opencl-reduce", "in ! opencl-reduce kernel=sum"},
    {"paganin", "in ! paganin delta-beta=100 energy=20 distance=0.01 pixel-size=1e-6"},
    {"pick", "in ! pick indices=0,2"},
    {"power-spectrum", "in ! fft ! power-spectrum"},
    {"retrieve-phase", "in ! fft dimensions=2 ! retrieve-phase distance=0.1"},
    {"scale-frames", "in ! scale-frames factors=1,2,3"},
    {"solve", "in ! solve strength=0.1 iterations=2"},
    {"volume-solve", "in ! volume-solve strength=0.1 iterations=2"},
};

static JsonObject *all_filters(void)
{
    static JsonNode *root;

    if (!root) {
        g_autoptr(BfRegistry) registry = bf_registry_new();
        g_autofree char *text = bf_registry_to_json(registry, NULL, NULL);
        root = json_from_string(text, NULL);
    }
    return json_node_get_object(root);
}

static void assert_explained(JsonArray *entries)
{
    for (guint i = 0; i < json_array_get_length(entries); i++) {
        JsonObject *entry = json_array_get_object_element(entries, i);
        const char *name = json_object_get_string_member(entry, "name");

        if (!*json_object_get_string_member(entry, "help"))
            g_error("%s has no help", name);
        g_assert_true(g_regex_match_simple("^[a-z][-a-z0-9]*$", name, 0, 0));
    }
}

static char *pipeline_for(const char *name, gint64 inputs)
{
    for (gsize i = 0; i < G_N_ELEMENTS(chains); i++)
        if (g_str_equal(chains[i][0], name))
            return g_strconcat(chains[i][1], " ! out", NULL);

    GString *text = g_string_new("[in");
    for (gint64 port = 1; port < inputs; port++)
        g_string_append(text, ", in");
    g_string_append_printf(text, "] ! '%s' %s ! out", name, g_str_equal(name, "sleep") ? "time=0" : "");
    return g_string_free(text, FALSE);
}

/* It either runs or blames the pipeline or the input. Returns what it emitted, or -1. */
static gint64 survive(const char *pipeline, const Stack *input)
{
    g_auto(Trial) trial = {.inputs = {input}};

    if (trial_run(&trial, pipeline))
        return trial.outputs[0] ? trial.outputs[0]->count : 0;
    if (trial.error->code != BF_ERROR_PIPELINE && trial.error->code != BF_ERROR_INPUT)
        g_error("%s: %s", pipeline, trial.error->message);
    assert_contains(trial.error->message, "node '");
    return -1;
}

static void check_filter(void)
{
    const char *name = g_test_get_path() + strlen("/registry/");
    JsonObject *filter = json_object_get_object_member(all_filters(), name);
    const char *kind = json_object_get_string_member(filter, "kind");

    g_assert_cmpstr(json_object_get_string_member(filter, "summary"), !=, "");
    assert_explained(json_object_get_array_member(filter, "properties"));
    assert_explained(json_object_get_array_member(filter, "results"));
    /* These reach outside the process, and their own tests provide for that. */
    if (g_str_equal(kind, "source") || g_str_equal(kind, "sink"))
        return;

    g_autofree char *pipeline = pipeline_for(name, json_object_get_int_member(filter, "inputs"));
    g_autoptr(Stack) odd = stack_random(33, 17, 1, 3, 1), empty = stack_new(33, 17, 1, 0),
                     pixel = stack_random(1, 1, 1, 3, 2);
    g_autoptr(Stack) out = run_pipeline(pipeline, odd, NULL);
    g_auto(Trial) in_pairs = {.inputs = {odd}, .limits = {[BF_LIMIT_BATCH] = 2}};

    g_assert_cmpint(out->count, >, 0);
    g_assert_true(trial_run(&in_pairs, pipeline));
    assert_same_bits(in_pairs.outputs[0], out);
    g_assert_cmpint(survive(pipeline, empty), <=, 0);
    g_assert_cmpint(survive(pipeline, pixel), !=, 0);
}

static void discard(const char *text G_GNUC_UNUSED)
{
}

/* The monitors print, and that is not for the test's log. */
static void check_quietly(void)
{
    const gboolean prints = g_str_has_suffix(g_test_get_path(), "monitor");
    const GPrintFunc before = prints ? g_set_print_handler(discard) : NULL;

    check_filter();
    if (prints)
        g_set_print_handler(before);
}

__attribute__((constructor)) static void add_cases(void)
{
    g_autoptr(GList) names = json_object_get_members(all_filters());

    for (const GList *name = names; name; name = name->next) {
        g_autofree char *path = g_strconcat("/registry/", name->data, NULL);
        test_add(g_intern_string(path), check_quietly);
    }
}
