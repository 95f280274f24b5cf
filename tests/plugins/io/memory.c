#include "support/test.h"

static void run_between(const char *pipeline, void *from, float *to)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BfGraph) graph =
        bf_graph_parse(test_registry(), (const char *[]){pipeline, NULL}, BF_PARSE_DEFAULT, &error);

    g_assert_no_error(error);
    g_assert_true(bf_node_set_pointer(bf_graph_find(graph, "memory-in", NULL), "pointer", from, NULL));
    g_assert_true(bf_node_set_pointer(bf_graph_find(graph, "memory-out", NULL), "pointer", to, NULL));
    g_autoptr(BfRun) run = bf_run_new(graph, test_resources());
    bf_run_set_limit(run, BF_LIMIT_BATCH, 1);
    bf_run_execute(run, &error);
    g_assert_no_error(error);
}

TEST("/io/memory/integers-by-value-and-a-cut-at-max-size")
{
    guint16 in[] = {1, 2, 3, 40000, 5, 6, 7, 8, 9, 10, 11, 12};
    const float expected[] = {1, 2, 3, 40000, 5, -1};
    float out[] = {-1, -1, -1, -1, -1, -1};

    run_between("memory-in width=2 height=2 number=3 bitdepth=16 ! memory-out max-size=22", in, out);
    g_assert_cmpmem(out, sizeof out, expected, sizeof expected);
}

TEST("/io/memory/rows-and-volumes-of-unequal-depth")
{
    guint8 in[] = {1, 2, 3, 4, 5, 6};
    const float expected[] = {2, 4, 2, 4, 6, 6};
    float out[6] = {0};

    run_between(
        "memory-in height=2 number=3 bitdepth=8 ! crop y=1 ! stack number=2 ! loop number=2 ! memory-out max-size=24",
        in, out);
    g_assert_cmpmem(out, sizeof out, expected, sizeof expected);
}

TEST("/io/memory/refusals")
{
    assert_refused(BF_ERROR_PIPELINE, "pointer is not set", "memory-in ! null", NULL);
    assert_refused(BF_ERROR_PIPELINE, "only the library", "memory-in pointer=4096 ! null", NULL);
    assert_refused(BF_ERROR_PIPELINE, "only floats", "memory-in memory-location=buffer bitdepth=8 ! null", NULL);
    assert_refused(BF_ERROR_PIPELINE, "pointer is not set", "dummy-data ! memory-out max-size=4", NULL);
}
