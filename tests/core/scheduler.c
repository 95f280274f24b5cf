#include "fixtures.h"

/* A graph from "name:filter name:filter..." and "from>to from>to:port...". */
static char *graph_json(const char *nodes, const char *edges)
{
    g_auto(GStrv) node_list = g_strsplit(nodes, " ", -1), edge_list = g_strsplit(edges, " ", -1);
    GString *json = g_string_new("{\"nodes\": [");

    for (char **node = node_list; *node; node++) {
        g_auto(GStrv) words = g_strsplit(*node, ":", 3);
        g_string_append_printf(json, "%s{\"name\": \"%s\", \"plugin\": \"%s\", \"properties\": {%s}}",
                               node > node_list ? "," : "", words[0], words[1], words[2] ? words[2] : "");
    }
    g_string_append(json, "], \"edges\": [");
    for (char **edge = edge_list; *edge; edge++) {
        g_auto(GStrv) words = g_strsplit_set(*edge, ">:", 3);
        g_string_append_printf(json, "%s{\"from\": {\"name\": \"%s\"}, \"to\": {\"name\": \"%s\", \"input\": %s}}",
                               edge > edge_list ? "," : "", words[0], words[1], words[2] ? words[2] : "0");
    }
    return g_string_free(g_string_append(json, "]}"), FALSE);
}

TEST("/run/wrong-structures-name-the-node")
{
    static const struct {
        const char *nodes, *edges, *message;
    } cases[] = {
        {"s:dummy-data m:t-mix g:t-gain n:null", "s>m m>g g>m:1 g>n", "part of a cycle"},
        {"s:dummy-data m:t-mix n:null", "s>m m>n", "node 'm': its input 1 is not connected"},
        {"s:dummy-data g:t-gain", "s>g", "node 'g': its output is not connected"},
        {"s:dummy-data n:null", "s>n:1", "node 'n': null has 1 input"},
        {"s:dummy-data n:null g:t-gain", "s>n n>g", "node 'n': it is a sink"},
        {"s:dummy-data n:null", "s>m", "there is no node 'm'"},
        {"s:dummy-data s:null", "s>s", "two nodes are named 's'"},
        {"s:dummy-data n:null", "", "no edges"},
        {"s:dummy-data:\"widht\":2 n:null", "s>n",
         "node 's': dummy-data has no property 'widht'; did you mean 'width'?"},
        {"s:dummy-data:\"width\":0 n:null", "s>n", "node 's': width=0 is outside the range 1 to 131072"},
        {"s:dummy-data:\"width\":2 t:dummy-data m:t-mix n:null", "s>m t>m:1 m>n",
         "node 'm': its inputs differ in size"},
        {"s:dummy-data:\"width\":131072,\"height\":131072,\"depth\":131072 n:null", "s>n", "exceed the limit"},
    };

    fixtures_register();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *json = graph_json(cases[i].nodes, cases[i].edges);
        assert_refused(BF_ERROR_PIPELINE, cases[i].message, json, NULL);
    }
}

TEST("/run/branches-that-rejoin-on-one-port-share-the-frames")
{
    g_autoptr(Stack) in = stack_random(3, 1, 1, 7, 1), expected = stack_new(3, 1, 1, 7);
    g_autofree char *json =
        graph_json("i:in c:[copy] a:t-gain:\"gain\":2 b:t-gain:\"gain\":4 o:out", "i>c c>a c>b a>o b>o");

    fixtures_register();
    FOR_SAMPLES (in, x, y, i)
        AT(expected, x, y, i) = AT(in, x, y, i) * (i % 2 ? 2.0F : 4.0F);
    g_autoptr(Stack) out = run_pipeline(json, in, NULL);
    assert_same_bits(out, expected);
}

TEST("/run/sources-of-unequal-length-take-turns-on-one-port")
{
    g_autofree char *json =
        graph_json("a:dummy-data:\"init\":1,\"number\":4 b:dummy-data:\"init\":2,\"number\":2 o:out", "a>o b>o");
    g_autoptr(Stack) out = run_pipeline(json, NULL);
    g_assert_cmpmem(out->data, sizeof(float) * out->count, ((float[]){1, 2, 1, 2, 1, 1}), 6 * sizeof(float));
}

TEST("/run/a-port-without-frames-is-an-error")
{
    g_autoptr(Stack) some = stack_random(2, 2, 1, 3, 1), none = stack_new(2, 2, 1, 0);

    fixtures_register();
    assert_refused(BF_ERROR_INPUT, "input 1, from 'in-2', has no frames", "[in, in index=1] ! t-mix ! out", some, none,
                   NULL);
    assert_refused(BF_ERROR_INPUT, "input 1, from 'in-2', has no frames", "[in, in index=1 live=true] ! t-mix ! out",
                   some, none, NULL);
}

TEST("/run/a-rejoin-behind-a-stream-filter-waits-in-the-scratch-file")
{
    g_autoptr(Stack) in = stack_random(32, 32, 1, 200, 2);
    g_autofree char *json = graph_json("i:in a:average m:t-mix o:out", "i>a i>m a>m:1 m>o");
    g_auto(Trial) trial = {.inputs = {in}, .limits = {[BF_LIMIT_MEMORY] = 100000, [BF_LIMIT_DEVICE_MEMORY] = 100000}};

    fixtures_register();
    g_autoptr(Stack) roomy = run_pipeline(json, in, NULL);
    g_assert_true(trial_run(&trial, json));
    assert_same_bits(trial.outputs[0], roomy);
    g_assert_cmpfloat(trial_number(&trial, "$.scratch_bytes"), >, 600000);
    g_assert_cmpfloat(trial_number(&trial, "$.devices[0].peak_memory"), <=, 100000);
}

TEST("/run/a-transposition-larger-than-the-budget")
{
    static const struct {
        const char *pipeline;
        int stages;
    } cases[] = {
        {"in ! t-above ! transpose-projections ! out", 1},
        {"in ! t-running ! transpose-projections ! out", 2},
        {"in live=true ! transpose-projections number=40 ! out", 2},
        {"in ! transpose-projections ! t-running ! out", 2},
        {"in ! transpose-projections ! t-above ! transpose-projections ! average ! out", 3},
    };
    g_autoptr(Stack) in = stack_random(64, 60, 1, 40, 3);
    g_auto(Trial) trial = {.inputs = {in}, .limits = {[BF_LIMIT_MEMORY] = 300000, [BF_LIMIT_DEVICE_MEMORY] = 200000}};

    fixtures_register();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Stack) roomy = run_pipeline(cases[i].pipeline, in, NULL);
        trial_run(&trial, cases[i].pipeline);
        g_assert_no_error(trial.error);
        assert_same_bits(trial.outputs[0], roomy);
        g_assert_cmpint(
            json_array_get_length(json_object_get_array_member(json_node_get_object(trial.summary), "stages")), <=,
            cases[i].stages);
        g_assert_cmpfloat(trial_number(&trial, "$.devices[0].peak_memory"), <=, 200000);
    }
    trial.limits[BF_LIMIT_DEVICE_MEMORY] = 5000;
    g_assert_false(trial_run(&trial, cases[0].pipeline));
    g_assert_error(trial.error, BF_ERROR, BF_ERROR_MEMORY);
    assert_contains(trial.error->message, "the budget is 5000");
}

TEST("/run/results-merge-over-parts-and-the-estimate-is-made-once")
{
    g_autoptr(Stack) in = stack_random(4, 6, 1, 9, 4);
    g_auto(Trial) trial = {.inputs = {in}, .limits[BF_LIMIT_PART] = 2};

    fixtures_register();
    AT(in, 1, 4, 5) = -3;
    for (const char *const *tail =
             (const char *[]){"out", "transpose-projections ! out", "t-above ! transpose-projections ! out", NULL};
         *tail; tail++) {
        g_autofree char *pipeline = g_strconcat("in ! t-relative ! ", *tail, NULL);
        g_assert_true(trial_run(&trial, pipeline));
        g_assert_cmpfloat(trial_number(&trial, "$.stages[0].parts"), >, 1);
        g_assert_cmpfloat(trial_number(&trial, "$.results.*.sum"), ==, 4 * 6 * 9);
        g_assert_cmpfloat(trial_number(&trial, "$.results.*.least"), ==, -3);
        g_assert_cmpfloat(trial_number(&trial, "$.results.*.last"), ==, 8);
        g_assert_cmpfloat(trial_number(&trial, "$.results.*.estimates"), ==, 1);
    }
}

TEST("/run/both-devices-work")
{
    g_autoptr(BfResources) two = bf_resources_new("0,1");
    g_autoptr(Stack) in = stack_random(8, 16, 1, 40, 5);
    g_auto(Trial) trial = {.inputs = {in}, .resources = two, .limits[BF_LIMIT_BATCH] = 1};

    fixtures_register();
    for (const char *const *pipeline =
             (const char *[]){"in live=true ! t-gain ! out", "in ! transpose-projections ! t-gain ! out", NULL};
         *pipeline; pipeline++) {
        g_autoptr(Stack) one = run_pipeline(*pipeline, in, NULL);
        g_assert_true(trial_run(&trial, *pipeline));
        assert_same_bits(trial.outputs[0], one);
        g_assert_cmpfloat(trial_number(&trial, "$.devices[0].batches"), >, 0);
        g_assert_cmpfloat(trial_number(&trial, "$.devices[1].batches"), >, 0);
    }
}

TEST("/run/a-failure-mid-stream-leaves-the-old-file")
{
    fixtures_register();
    write_text("out.tif", "old");
    assert_refused(BF_ERROR_FAILED, "node 't-fail': frame 9000 is bad",
                   "dummy-data number=20000 ! t-gain ! t-fail at=9000 ! write filename=out.tif", NULL);
    assert_command(0, "out.tif:old", "echo $(ls -A):$(cat out.tif)");
}

static void keep_progress(const BfProgress *progress, void *latest)
{
    *(BfProgress *)latest = *progress;
}

static gboolean execute(const char *pipeline, BfProgress *latest, GError **error)
{
    g_autoptr(BfGraph) graph =
        bf_graph_parse(test_registry(), (const char *[]){pipeline, NULL}, BF_PARSE_DEFAULT, NULL);
    g_autoptr(BfRun) run = cancelled_run = bf_run_new(graph, test_resources());

    bf_run_set_limit(run, BF_LIMIT_BATCH, 10);
    bf_run_on_progress(run, keep_progress, latest);
    return bf_run_execute(run, error);
}

TEST("/run/progress-and-cancellation")
{
    g_autoptr(GError) error = NULL;
    BfProgress latest = {0};

    fixtures_register();
    g_assert_true(execute("dummy-data number=95 ! t-gain ! null", &latest, NULL));
    g_assert_cmpint(latest.frames, ==, 95);
    g_assert_cmpint(latest.total, ==, 95);
    g_assert_cmpfloat(latest.fraction, ==, 1);

    g_assert_false(execute("dummy-data number=4000000000 ! t-gain ! t-fail at=50 cancel=true ! null", &latest, &error));
    g_assert_error(error, BF_ERROR, BF_ERROR_CANCELLED);
    g_assert_cmpint(latest.frames, <=, 50);
}

/* Parts of 301 frames and a last one of 98, so that some batches find no partner. */
TEST("/run/the-batches-of-a-source-are-joined-on-the-device")
{
    g_autoptr(Stack) in = stack_random(64, 64, 1, 1001, 5), expected = stack_new(64, 64, 1, 1001);
    g_auto(Trial) trial = {.inputs = {in}, .limits = {[BF_LIMIT_PART] = 301}};

    fixtures_register();
    FOR_SAMPLES (in, x, y, plane)
        AT(expected, x, y, plane) = AT(in, x, y, plane) * 2 + (float)y;
    g_assert_true(trial_run(&trial, "in ! t-gain gain=2 ! out"));
    assert_same_bits(trial.outputs[0], expected);
}

/* The frames at `path` pass through the device unchanged, in fewer batches than were read. */
static void assert_joined(const char *path, int threads)
{
    g_autofree char *both = g_strdup_printf("beamflow launch read path=%s ! write filename=host.raw && "
                                            "beamflow launch --threads %d --part-size 47 --trace=trace.json "
                                            "read path=%s ! clip max=1e6 ! write filename=device.raw",
                                            path, threads, path);

    assert_command(0, "", both);
    assert_command(0, "", "cmp host.raw device.raw");
    assert_command(0, "",
                   "test $(grep -o '\"widen\"' trace.json | wc -l) -lt $(grep -o '\"upload\"' trace.json | wc -l)");
}

TEST("/run/joined-batches-keep-their-samples-and-metadata")
{
    assert_command(0, "", "beamflow phantom scan --width 128 --rows 128 --views 101");
    assert_joined("scan/projections", 4);
    assert_count(101, "beamflow launch -q --timestamps --threads 4 --part-size 47 read path=scan/projections ! clip "
                      "! monitor ! null 2>&1 | grep -c 'keys=.ts='");
}

/* A batch has 11 such frames, so it ends amid the four samples that a work item widens. */
TEST("/run/joined-batches-may-have-an-odd-number-of-bytes")
{
    assert_command(0, "", "beamflow phantom scan --width 301 --rows 77 --views 101");
    assert_command(0, "", "beamflow launch read path=scan/projections ! write filename=bytes.tif bits=8");
    assert_joined("bytes.tif", 8);
}
