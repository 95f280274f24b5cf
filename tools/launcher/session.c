#include "session.h"

#include "cluster.h"
#include "interrupt.h"
#include "progress.h"
#include "summary.h"

#include <math.h>
#include <stdio.h>

static struct {
    char *devices, *scratch, *trace;
    gint64 limits[BF_LIMIT_PROCESSES + 1];
    gint64 share, shares; /* from 0; no shares without --share */
    gboolean quiet, resume, sync, timestamps;
} options;

static gboolean parse_size(const char *option, const char *text, gint64 *bytes, GError **error)
{
    static const char units[] = "KMGT";
    char *end;
    double number = g_ascii_strtod(text, &end);

    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    if (unit) {
        number *= pow(1024, (double)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    end += g_ascii_toupper(*end) == 'B';
    if (*end || !(number >= 1 && number < 0x1p62))
        return usage_error(error, "%s %s is not a size, such as 512M or 2G", option, text);
    *bytes = (gint64)number;
    return TRUE;
}

static gboolean on_memory(const char *option, const char *text, void *unused G_GNUC_UNUSED, GError **error)
{
    return parse_size(option, text,
                      &options.limits[strstr(option, "device") ? BF_LIMIT_DEVICE_MEMORY : BF_LIMIT_MEMORY], error);
}

static gboolean on_count(const char *option, const char *text, void *unused G_GNUC_UNUSED, GError **error)
{
    const BfLimit limit = strstr(option, "threads") ? BF_LIMIT_THREADS
                          : strstr(option, "batch") ? BF_LIMIT_BATCH
                                                    : BF_LIMIT_PART;
    return g_ascii_string_to_signed(text, 10, 1, G_MAXINT, &options.limits[limit], NULL) ||
           usage_error(error, "%s %s is not a positive whole number", option, text);
}

/* Job arrays count from 0 or from 1, so share 0 is another name for share N. */
static gboolean on_share(const char *option, const char *text, void *unused G_GNUC_UNUSED, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, "/", -1);
    gint64 number;

    if (g_strv_length(halves) != 2 || !g_ascii_string_to_signed(halves[1], 10, 1, G_MAXINT, &options.shares, NULL) ||
        !g_ascii_string_to_signed(halves[0], 10, 0, options.shares, &number, NULL))
        return usage_error(error, "%s %s must be I/N with I from 1 to N, such as 3/8", option, text);
    options.share = (number + options.shares - 1) % options.shares;
    return TRUE;
}

static gboolean on_trace(const char *option G_GNUC_UNUSED, const char *path, void *unused G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    g_free(options.trace);
    options.trace = *path ? g_strdup(path) : g_date_time_format(now, "trace.%FT%T.json");
    return TRUE;
}

#define CALLBACK(function) G_OPTION_ARG_CALLBACK, (void *)(function)

const GOptionEntry common_options[] = {
    {"devices", 0, 0, G_OPTION_ARG_FILENAME, &options.devices,
     "Indices, types (gpu, cpu, acc, all), names or prefer:FEATURE", "LIST"},
    {"memory", 0, 0, CALLBACK(on_memory), "Host memory to use (default: half of what is available)", "SIZE"},
    {"device-memory", 0, 0, CALLBACK(on_memory), "Memory to use on each device (default: half)", "SIZE"},
    {"scratch", 0, 0, G_OPTION_ARG_FILENAME, &options.scratch, "Folder for frames beyond the memory budget", "DIR"},
    {"threads", 0, 0, CALLBACK(on_count), "Threads that read, and as many that write (default: the cores)", "N"},
    {"batch-size", 0, 0, CALLBACK(on_count), "Most frames in a batch", "N"},
    {"part-size", 0, 0, CALLBACK(on_count), "Most output frames in a part", "N"},
    {"part", 0, 0, CALLBACK(on_share), "Another name for --share", "I/N"},
    {"share", 0, 0, CALLBACK(on_share), "Make only share I of N; the last share to finish assembles the output", "I/N"},
    {"resume", 0, 0, G_OPTION_ARG_NONE, &options.resume, "Make only what an earlier run of this command left", NULL},
    {"sync", 0, 0, G_OPTION_ARG_NONE, &options.sync, "Wait for the disk, so that finished work survives a crash", NULL},
    {"trace", 0, G_OPTION_FLAG_FILENAME, CALLBACK(on_trace), "Write a trace in Chrome's format; the file is optional",
     "FILE"},
    {"timestamps", 0, 0, G_OPTION_ARG_NONE, &options.timestamps, "Attach the time to each frame of a source, as 'ts'",
     NULL},
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options.quiet, "Print only warnings and errors", NULL},
    {0},
};

static BfResources *new_resources(const char *devices)
{
    BfResources *resources = bf_resources_new(devices);

    bf_resources_limit_stacks(resources, options.limits[BF_LIMIT_MEMORY] / 2,
                              options.limits[BF_LIMIT_DEVICE_MEMORY] / 2, options.scratch);
    if (options.trace)
        bf_resources_enable_profiling(resources);
    return resources;
}

BfResources *session_resources_alone(void)
{
    return new_resources(options.devices);
}

BfResources *session_resources(void)
{
    g_autoptr(GError) error = NULL;

    interrupt_listen();
    if (!options.shares && !cluster_join(&error)) {
        fprintf(stderr, "beamflow: %s\n", error->message);
        exit(1);
    }
    options.limits[BF_LIMIT_PROCESSES] = cluster_place()->host_size;
    g_autofree char *devices = cluster_devices(options.devices, &options.limits[BF_LIMIT_DEVICE_MEMORY]);
    return new_resources(devices);
}

GPtrArray *session_split_devices(BfResources *resources, int each, GError **error)
{
    g_autofree char *text = bf_resources_to_json(resources, error);
    g_autoptr(JsonNode) list = text ? json_from_string(text, NULL) : NULL;
    g_autoptr(GPtrArray) selected = list ? selected_devices(json_node_get_array(list)) : NULL;
    gint64 *limits = options.limits, card = 0;

    if (!selected)
        return NULL;
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)bf_resources_unref);
    const gint64 runs = MAX(selected->len, 1) * each;
    for (guint i = 0; i < selected->len; i++) {
        g_autofree char *index = g_strdup_printf("%ld", json_object_get_int_member(selected->pdata[i], "index"));
        if (selected->len > 1)
            g_ptr_array_add(all, new_resources(index));
        if (card_memory(selected->pdata[i]))
            card = MIN(card ? card : G_MAXINT64, card_memory(selected->pdata[i]));
    }
    limits[BF_LIMIT_PROCESSES] *= runs;
    limits[BF_LIMIT_MEMORY] = (limits[BF_LIMIT_MEMORY] + runs - 1) / runs;
    if (each > 1)
        limits[BF_LIMIT_DEVICE_MEMORY] =
            ((limits[BF_LIMIT_DEVICE_MEMORY] ? limits[BF_LIMIT_DEVICE_MEMORY] : card / 2) + each - 1) / each;
    return all;
}

gboolean session_is_first(void)
{
    return cluster_place()->rank == 0;
}

gboolean session_is_quiet(void)
{
    return options.quiet || !session_is_first();
}

gboolean session_was_told_quiet(void)
{
    return options.quiet;
}

void session_share(int *index, int *count)
{
    *index = options.shares ? (int)options.share : cluster_place()->rank;
    *count = options.shares ? (int)options.shares : cluster_place()->size;
}

static void print_warning(const char *message, void *unused G_GNUC_UNUSED)
{
    progress_clear();
    fprintf(stderr, "beamflow: warning: %s\n", message);
}

static void apply_limits(BfRun *run)
{
    for (gsize limit = 0; limit < G_N_ELEMENTS(options.limits); limit++)
        if (options.limits[limit])
            bf_run_set_limit(run, (BfLimit)limit, options.limits[limit]);
    if (options.scratch)
        bf_run_set_scratch(run, options.scratch);
}

static void print_warnings(BfRun *run)
{
    /* Those of the other ranks reach the first when the shares are merged. */
    if (session_is_first())
        bf_run_on_warning(run, print_warning, NULL);
}

static void apply_switches(BfRun *run)
{
    if (options.sync)
        bf_run_enable_sync(run);
    if (options.timestamps)
        bf_run_enable_timestamps(run);
}

void session_configure(BfRun *run)
{
    int index, count;

    apply_limits(run);
    print_warnings(run);
    apply_switches(run);
    session_share(&index, &count);
    bf_run_set_share(run, index, count);
    if (options.resume)
        bf_run_enable_resume(run);
}

gboolean session_probe_alone(BfRun *run, void *unused G_GNUC_UNUSED, GError **error)
{
    apply_limits(run);
    return bf_run_execute(run, error);
}

gboolean session_execute_alone(BfRun *run, void *unused G_GNUC_UNUSED, GError **error)
{
    static int traces;

    apply_switches(run);
    if (options.trace) {
        g_autofree char *path =
            g_strdup_printf("%s.%d.%d", options.trace, cluster_place()->rank, g_atomic_int_add(&traces, 1));
        bf_run_set_trace(run, path);
        if (!check_replaceable("--trace", path, error))
            return FALSE;
    }
    return session_probe_alone(run, NULL, error);
}

static void on_progress(const BfProgress *progress, void *unused G_GNUC_UNUSED)
{
    interrupt_note(progress);
    if (!session_is_quiet())
        progress_show(progress);
}

static gboolean execute(BfRun *run, gboolean resumable, GError **error)
{
    interrupt_watch(run, resumable);
    const gboolean ok = bf_run_execute(run, error);
    interrupt_watch(NULL, FALSE);
    progress_clear();
    if (!ok && g_error_matches(*error, BF_ERROR, BF_ERROR_CANCELLED)) {
        g_free((*error)->message);
        (*error)->message = interrupt_message();
    }
    if (!ok && cluster_place()->size > 1)
        g_prefix_error(error, "rank %d on %s: ", cluster_place()->rank, g_get_host_name());
    return ok;
}

gboolean session_probe(BfRun *run, void *unused G_GNUC_UNUSED, GError **error)
{
    apply_limits(run);
    print_warnings(run);
    return execute(run, FALSE, error);
}

void session_agree(double *values, int count, void *unused G_GNUC_UNUSED)
{
    for (int i = 0; i < count; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_auto(GStrv) all = cluster_gather(g_ascii_dtostr(text, sizeof text, values[i]));
        values[i] = g_ascii_strtod(all[0], NULL);
    }
}

/* A script may have given each rank a command of its own, and then no output would become whole. */
static gboolean check_same_work(BfRun *run, GError **error)
{
    g_autofree char *work = bf_run_digest(run);
    g_auto(GStrv) all = cluster_gather(work);
    const gboolean same =
        g_str_equal(all[0], work) || usage_error(error,
                                                 "rank %d has another pipeline or other input files than rank 0; "
                                                 "give --share 1/1 if each process is to run alone",
                                                 cluster_place()->rank);

    cluster_agree_on_failure(*error);
    return same;
}

static gboolean merge_shares(BfRun *run, GError **error)
{
    g_autofree char *own = bf_run_to_json(run);
    g_auto(GStrv) all = cluster_gather(own), complete = cluster_gather(bf_run_is_complete(run) ? "yes" : "no");

    if (session_is_first() && !g_strv_contains((const char *const *)complete, "yes"))
        g_set_error(error, BF_ERROR, BF_ERROR_OUTPUT,
                    "no rank could assemble the output; all must see it on one file system, with file locks");
    cluster_agree_on_failure(*error);
    return !*error && bf_run_merge(run, (const char *const *)all, error);
}

gboolean session_execute(BfRun *run, void *unused G_GNUC_UNUSED, GError **error)
{
    const gboolean ranks = cluster_place()->size > 1;

    session_configure(run);
    if (options.trace) {
        g_autofree char *suffix = session_is_first() ? NULL : g_strdup_printf(".%d", cluster_place()->rank);
        g_autofree char *path = g_strconcat(options.trace, suffix, NULL);
        bf_run_set_trace(run, path);
        check_replaceable("--trace", path, error);
    }
    bf_run_on_progress(run, on_progress, NULL);
    if (!*error)
        bf_run_plan(run, error);
    cluster_agree_on_failure(*error);
    if (*error)
        return FALSE;
    if (ranks && !check_same_work(run, error))
        return FALSE;
    bf_run_prepare(run, error);
    cluster_agree_on_failure(*error);
    if (*error)
        return FALSE;
    if (!execute(run, bf_run_is_resumable(run), error))
        return FALSE;
    if (ranks && !merge_shares(run, error))
        return FALSE;
    if (!session_is_quiet())
        summary_print(run, ranks);
    return TRUE;
}

gboolean session_run_graph(BfGraph *graph, GError **error)
{
    const gint64 began = g_get_monotonic_time();
    g_autoptr(BfResources) resources = session_resources();
    g_autoptr(BfRun) run = bf_run_new(graph, resources);

    if (!session_execute(run, NULL, error))
        return FALSE;
    if (session_is_quiet())
        return TRUE;
    summary_print_results(run);
    fprintf(stderr, "Finished in %.2f s\n", (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    return TRUE;
}
