/* Frames and file indices that outlive a run. */
#include "fixtures.h"

static void assert_kept(BfResources *resources, const char *making, gboolean on_device)
{
    g_autoptr(Stack) in = stack_random(24, 10, 1, 13, 1);
    g_autoptr(BfStack) stack = bf_stack_new(resources);
    g_auto(Trial) trial = {.inputs = {in}, .resources = resources, .stack = stack};
    g_autofree char *filling = g_strconcat(making, " ! stack-out", NULL);

    g_assert_null(bf_stack_format(stack));
    trial_run(&trial, filling);
    g_assert_no_error(trial.error);
    g_assert_cmpint(bf_stack_format(stack)->length, ==, 13);
    g_assert_cmpint(bf_stack_is_on_device(stack), ==, on_device);

    for (const char *const *rest = (const char *[]){"out", "t-above ! transpose-projections number=13 ! out", NULL};
         *rest; rest++) {
        g_autofree char *direct = g_strconcat(making, " ! ", *rest, NULL),
                        *later = g_strconcat("stack-in ! ", *rest, NULL);
        g_autoptr(Stack) expected = run_pipeline(direct, in, NULL);
        for (int part = 0; part < 4; part += 3) {
            trial.limits[BF_LIMIT_PART] = trial.limits[BF_LIMIT_BATCH] = part;
            trial_run(&trial, later);
            g_assert_no_error(trial.error);
            assert_same_bits(trial.outputs[0], expected);
        }
    }
}

TEST("/run/stacks/on-the-device-in-memory-and-on-disk")
{
    g_autoptr(BfResources) two = bf_resources_new("0,1");

    fixtures_register();
    assert_kept(two, "in ! t-gain gain=3", TRUE);
    assert_kept(two, "in", FALSE);
    assert_kept(two, "in live=true ! t-gain", FALSE);
    bf_resources_limit_stacks(two, 3000, 12000, ".");
    assert_kept(two, "in ! t-gain gain=3", FALSE);
}

/* A lane has no device here, or one of two, so it may lack the one that has the frames. */
TEST("/run/stacks/go-from-the-device-into-levels")
{
    g_autoptr(BfResources) two = bf_resources_new("0,1");
    g_autoptr(BfStack) stack = bf_stack_new(two);
    g_auto(Trial) trial = {.resources = two, .stack = stack, .limits[BF_LIMIT_PART] = 2};
    static const char *const pipelines[] = {
        "stack-in ! write filename=a.raw bits=8 rescale=false",
        "{'nodes': [{'plugin': 'stack-in', 'name': 'stack-in'}, {'plugin': 'flip', 'name': 'f'},"
        " {'plugin': 'null', 'name': 'n'},"
        " {'plugin': 'write', 'name': 'w', 'properties': {'filename': 'a.raw', 'bits': 8, 'rescale': false}}],"
        " 'edges': [{'from': {'name': 'stack-in'}, 'to': {'name': 'f'}}, {'from': {'name': 'f'}, 'to': {'name': 'n'}},"
        " {'from': {'name': 'stack-in'}, 'to': {'name': 'w'}}]}"};

    fixtures_register();
    g_assert_true(trial_run(&trial, "dummy-data width=5 height=4 number=9 init=3 ! t-gain gain=2.5 ! stack-out"));
    g_assert_true(bf_stack_is_on_device(stack));
    for (gsize i = 0; i < G_N_ELEMENTS(pipelines); i++) {
        g_autofree char *pipeline = g_strdelimit(g_strdup(pipelines[i]), "'", '"'), *levels = NULL;
        gsize count;

        trial_run(&trial, pipeline);
        g_assert_no_error(trial.error);
        g_assert_true(g_file_get_contents("a.raw", &levels, &count, NULL));
        g_assert_cmpuint(count, ==, 180);
        for (gsize k = 0; k < count; k++)
            g_assert_cmpint(levels[k], ==, 7 + k / 5 % 4); /* 3 x 2.5 and the row */
    }
}

TEST("/run/stacks/share-one-budget")
{
    g_autoptr(BfResources) resources = bf_resources_new(NULL);
    g_autoptr(BfStack) first = bf_stack_new(resources), second = bf_stack_new(resources);
    g_auto(Trial) trial = {.resources = resources, .stack = first};
    const char *fill = "dummy-data width=50 height=50 number=10 ! t-gain ! stack-out";

    fixtures_register();
    bf_resources_limit_stacks(resources, 50000, 150000, "missing");
    g_assert_true(trial_run(&trial, fill) && bf_stack_is_on_device(first));
    trial.stack = second;
    g_assert_false(trial_run(&trial, fill));
    assert_contains(trial.error->message, "cannot create a scratch file in missing");
    g_clear_pointer(&first, bf_stack_unref);
    g_assert_true(trial_run(&trial, fill) && bf_stack_is_on_device(second));
}

TEST("/run/stacks/pass-after-pass-and-a-failed-pass-changes-nothing")
{
    g_autoptr(BfStack) stack = bf_stack_new(test_resources());
    g_auto(Trial) trial = {.stack = stack};

    fixtures_register();
    g_assert_false(trial_run(&trial, "stack-in ! out"));
    assert_contains(trial.error->message, "its stack is empty");
    g_assert_true(trial_run(&trial, "dummy-data number=9 init=1 ! stack-out"));
    for (int pass = 0; pass < 5; pass++)
        g_assert_true(trial_run(&trial, "stack-in ! t-gain gain=2 ! stack-out"));
    g_assert_false(trial_run(&trial, "stack-in ! t-gain gain=2 ! t-fail at=7 ! stack-out"));
    g_assert_true(trial_run(&trial, "stack-in ! out"));
    g_assert_cmpint(trial.outputs[0]->count, ==, 9);
    FOR_SAMPLES (trial.outputs[0], x, y, i)
        g_assert_cmpfloat(AT(trial.outputs[0], x, y, i), ==, 32);
}

static int surveys;

static void *survey(BfTask *task, void *unused G_GNUC_UNUSED)
{
    char *text;

    surveys++;
    bf_claim_input(task, "width");
    bf_warn_as(task, "odd", "the file is odd");
    g_assert_true(g_file_get_contents("width", &text, NULL, NULL));
    return bf_keep(task, text, g_free);
}

static void describe_surveyed(BfTask *task)
{
    bf_output(task)->width = g_ascii_strtoll(bf_once(task, "key", survey, NULL), NULL, 10);
    bf_output(task)->length = 0;
    g_assert_true(bf_is_input(task, "width"));
}

static gint64 planned_width(BfMemo *memo)
{
    g_autoptr(BfGraph) graph =
        bf_graph_parse(test_registry(), (const char *[]){"t-surveyed ! null", NULL}, BF_PARSE_DEFAULT, NULL);
    g_autoptr(BfRun) run = bf_run_new(graph, test_resources());

    bf_run_set_memo(run, memo);
    g_assert_true(bf_run_plan(run, NULL));
    g_assert_cmpstr(bf_run_warning(run, 0)->code, ==, "odd");
    g_assert_cmpstr(bf_run_warning(run, 0)->message, ==, "node 't-surveyed': the file is odd");
    g_assert_null(bf_run_warning(run, 1));
    return bf_run_format(run, "null")->width;
}

TEST("/run/memo/surveys-once-until-the-file-changes")
{
    static const BfFilter filter = {
        .name = "t-surveyed", .kind = BF_SOURCE, .describe = describe_surveyed, .process = describe_surveyed};
    g_autoptr(BfMemo) memo = bf_memo_new();

    g_assert_true(bf_registry_add(test_registry(), &filter, NULL));
    write_text("width", "7");
    g_assert_cmpint(planned_width(memo) + planned_width(memo), ==, 14);
    g_assert_cmpint(surveys, ==, 1);
    write_text("width", "12");
    g_assert_cmpint(planned_width(memo), ==, 12);
    g_assert_cmpint(surveys, ==, 2);
}
