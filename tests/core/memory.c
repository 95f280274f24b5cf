/* Each run's own budget, and what happens at the end of memory. */
#include "fixtures.h"

#include <malloc.h>
#include <stdatomic.h>

static gint64 entries_of(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    gint64 count = 0;
    while (g_dir_read_name(folder))
        count++;
    return count;
}

TEST("/run/memory/is-flat-over-1000-runs")
{
    g_autoptr(Stack) in = stack_random(16, 8, 1, 12, 6);
    g_auto(Trial) trial = {.inputs = {in}, .limits[BF_LIMIT_PART] = 4};
    gint64 bytes = 0, files = 0, threads = 0;

    fixtures_register();
    for (int i = 0; i < 1050; i++) {
        if (i == 50) {
            bytes = (gint64)mallinfo2().uordblks;
            files = entries_of("/proc/self/fd");
            threads = entries_of("/proc/self/task");
        }
        g_assert_cmpint(trial_run(&trial, i % 3
                                              ? "in ! t-running ! transpose-projections ! t-gain ! write filename=a.tif"
                                              : "in ! t-gain ! t-fail at=7 ! write filename=a.tif"),
                        ==, i % 3 != 0);
    }
    /* One leaked batch in each run would be six times this. */
    g_assert_cmpint((gint64)mallinfo2().uordblks - bytes, <, 1 << 18);
    g_assert_cmpint(entries_of("/proc/self/fd"), ==, files);
    /* One that was just joined may still be listed. */
    g_assert_cmpint(entries_of("/proc/self/task"), <=, threads + 4);
}

static BfRun *run_within(const char *pipeline, gint64 device_memory)
{
    g_autoptr(BfGraph) graph =
        bf_graph_parse(test_registry(), (const char *[]){pipeline, NULL}, BF_PARSE_DEFAULT, NULL);
    BfRun *run = bf_run_new(graph, test_resources());

    bf_run_set_limit(run, BF_LIMIT_DEVICE_MEMORY, device_memory);
    g_assert_true(bf_run_execute(run, NULL));
    return run;
}

static void *run_large_ones(void *stop)
{
    do {
        g_autoptr(BfRun) run = run_within("dummy-data width=512 height=512 number=40 ! t-gain ! null", 0);
        g_assert_cmpint(bf_run_device(run, 0)->peak_memory, >, 2 << 20);
    } while (!g_atomic_int_get((int *)stop));
    return NULL;
}

TEST("/run/memory/concurrent-runs-keep-their-own-limits-and-peaks")
{
    int stop = FALSE;

    fixtures_register();
    GThread *other = g_thread_new("large", run_large_ones, &stop);
    for (int i = 0; i < 20; i++) {
        g_autoptr(BfRun) run = run_within("dummy-data width=64 height=64 number=100 ! t-gain ! null", 200000);
        g_assert_cmpint(bf_run_device(run, 0)->peak_memory, >=, 2 * sizeof(float) * 64 * 64);
        g_assert_cmpint(bf_run_device(run, 0)->peak_memory, <=, 200000);
        g_assert_null(bf_run_device(run, 1));
    }
    g_atomic_int_set(&stop, TRUE);
    g_thread_join(other);
}

/* More than any address space has. */
static void ask_too_much(BfTask *task)
{
    BfFrames *frames = bf_new_shaped(task, 1 << 12, 1 << 20, 1 << 20, 1);

    if (bf_self(task)->flags & BF_CHECKS_FRAMES)
        g_assert_true(bf_failed(task));
    else
        *(float *)bf_data(frames, 0) = 1;
}

TEST("/run/memory/running-out-on-the-host-is-an-error")
{
    static const BfFilter filters[] = {
        {.name = "t-greedy", .kind = BF_STREAM, .flags = BF_ON_HOST, .process = ask_too_much},
        {.name = "t-careful", .kind = BF_STREAM, .flags = BF_ON_HOST | BF_CHECKS_FRAMES, .process = ask_too_much}};

    fixtures_register();
    for (gsize i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autofree char *pipeline = g_strdup_printf("dummy-data number=3 ! t-gain ! %s ! null", filters[i].name);
        g_assert_true(bf_registry_add(test_registry(), &filters[i], NULL));
        assert_refused(BF_ERROR_MEMORY, "cannot allocate 18014398509481984 bytes of host memory", pipeline, NULL);
    }
}

static atomic_int writing, most_writing;

static void write_slowly(BfTask *task G_GNUC_UNUSED)
{
    const int now = ++writing;

    for (int most = most_writing; most < now && !atomic_compare_exchange_weak(&most_writing, &most, now);)
        ;
    g_usleep(5000);
    writing--;
}

TEST("/run/memory/writes-of-short-parts-do-not-pile-up")
{
    static const BfFilter slow = {.name = "t-slow", .kind = BF_SINK, .flags = BF_SHAREABLE, .process = write_slowly};
    g_autoptr(Stack) in = stack_random(16, 8, 1, 40, 6);
    g_auto(Trial) trial = {.inputs = {in}, .limits[BF_LIMIT_PART] = 1, .limits[BF_LIMIT_THREADS] = 16};

    fixtures_register();
    g_assert_true(bf_registry_add(test_registry(), &slow, NULL));
    g_assert_true(trial_run(&trial, "in ! t-gain ! t-slow"));
    g_assert_cmpfloat(trial_number(&trial, "$.stages[0].parts"), ==, 40);
    /* The plan has memory for one frame of each. */
    g_assert_cmpfloat(most_writing, <=, trial_number(&trial, "$.stages[0].parts_at_once"));
}
