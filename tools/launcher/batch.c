#include "cluster.h"
#include "interrupt.h"
#include "tomo-options.h"

#include <stdio.h>

enum { MOST_JOBS = 16 };

static struct {
    gboolean dry_run, watch;
    double settle;
    int jobs;
    char *dump;
} own = {.settle = 5, .jobs = 1};

static const GOptionEntry entries[] = {
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &own.dry_run, "Only list each scan and its output folder", NULL},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &own.watch, "Take new scans when they are complete, until interrupted", NULL},
    {"settle", 0, 0, G_OPTION_ARG_DOUBLE, &own.settle, "For how long a watched scan must be unchanged (default 5)",
     "SECONDS"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &own.jobs, "Scans that run at once on each device (default 1)", "N"},
    {"dump", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &own.dump, NULL, NULL},
    {0},
};

/* Each rank has scans of its own to tell of. */
static void print_note(const char *note, void *unused G_GNUC_UNUSED)
{
    if (!session_was_told_quiet())
        fprintf(own.dry_run ? stderr : stdout, "%s\n", note);
    fflush(stdout);
}

static void print_warning(const char *message, void *unused G_GNUC_UNUSED)
{
    fprintf(stderr, "beamflow: warning: %s\n", message);
}

static gboolean check_call(GError **error)
{
    if (own.dump)
        return usage_error(
            error,
            "--dump writes one scan's graph, so give it to reconstruct; a batch leaves pipeline.json with each scan");
    if (!(own.settle >= 0.01 && own.settle <= 86400))
        return usage_error(error, "--settle %g must be from 0.01 to 86400 seconds", own.settle);
    return (own.jobs >= 1 && own.jobs <= MOST_JOBS) ||
           usage_error(error, "--jobs %d must be from 1 to %d", own.jobs, MOST_JOBS);
}

static gboolean print_list(BfTomoBatch *batch, GError **error)
{
    g_auto(GStrv) list = bf_tomo_batch_list(batch, error);

    for (char **item = list; item && *item; item += 2)
        printf("%s -> %s\n", item[0], item[1]);
    return list != NULL;
}

/* A rank that exits with a failure ends the job, so it waits for the others. */
static gboolean end_together(GError **error)
{
    if (!g_error_matches(*error, BF_ERROR, BF_ERROR_CANCELLED) && (!*error || (*error)->code == BF_ERROR_FAILED))
        g_strfreev(cluster_gather(""));
    return !*error;
}

static gboolean run(BfTomo *tomo, BfTomoBatch *batch, BfResources *resources, GError **error)
{
    g_autoptr(GPtrArray) devices = session_split_devices(resources, own.jobs, error);

    if (!devices)
        return FALSE;
    for (guint i = 0; i < MAX(devices->len, 1) * (guint)own.jobs; i++)
        bf_tomo_batch_add_lane(batch, devices->len ? devices->pdata[i % devices->len] : resources);
    interrupt_watch_tomo(tomo);
    bf_tomo_batch_run(batch, error);
    interrupt_watch_tomo(NULL);
    return end_together(error);
}

static gboolean batch(char ***argv, GError **error)
{
    const gint64 began = g_get_monotonic_time();
    g_autoptr(GPtrArray) pairs = parse_tomo_options(&batch_command, entries, argv, error);
    int share, shares;

    if (!pairs || !check_call(error))
        return FALSE;
    g_autoptr(BfResources) resources = session_resources();
    if (!own.dry_run)
        bf_resources_warm_up(resources);
    g_autoptr(BfRegistry) registry = load_registry();
    g_autoptr(BfTomo) tomo = tomo_with_options(registry, resources, pairs, error);
    if (!tomo)
        return FALSE;
    bf_tomo_on_note(tomo, print_note, NULL);
    bf_tomo_on_warning(tomo, print_warning, NULL);
    bf_tomo_set_runner(tomo, session_execute_alone, NULL);
    bf_tomo_set_probe_runner(tomo, session_probe_alone, NULL);
    g_autoptr(BfTomoBatch) all = bf_tomo_batch_new(tomo, (const char *const *)*argv + 1, error);
    if (!all)
        return FALSE;
    session_share(&share, &shares);
    bf_tomo_batch_set_share(all, share, shares);
    if (own.watch)
        bf_tomo_batch_watch(all, own.settle);
    if (own.dry_run)
        return print_list(all, error);
    if (!run(tomo, all, resources, error))
        return FALSE;
    if (!session_is_quiet())
        printf("Finished in %.2f s\n", (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    return TRUE;
}

const Command batch_command = {"batch", "FOLDER... --output DIR", "Reconstruct every scan in some folders",
                               "beamflow batch night --settings tuned.ini --output slices --watch", batch};
