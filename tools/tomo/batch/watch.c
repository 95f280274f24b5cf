/* No layout marks a scan as complete. So it must have stopped changing, and the more it seems to lack, the longer. */
#include "batch.h"
#include "common/open-files.h"
#include "scan/layout.h"
#include "scan/series.h"

#include <sys/stat.h>

/* Times --settle. */
enum { UNLIKELY = 6, SHORT_OF_VIEWS = 60 };

typedef gboolean (*FileFunc)(const char *path, void *data);

/* A log that grows does not count, but a hidden file that will get a frame's name does. Stops at the first FALSE. */
static gboolean for_files_in(const GPtrArray *parts, FileFunc func, void *data)
{
    for (guint i = 0; parts && i < parts->len; i++) {
        g_autoptr(GDir) names = g_dir_open(parts->pdata[i], 0, NULL);
        if (!func(parts->pdata[i], data))
            return FALSE;
        for (const char *name; names && (name = g_dir_read_name(names));) {
            g_autofree char *path = g_build_filename(parts->pdata[i], name, NULL);
            if ((*name == '.' || is_image_file(name) || is_scan_file(name) || is_angle_file(name)) && !func(path, data))
                return FALSE;
        }
    }
    return TRUE;
}

/* A copy may keep a file's old time of modification, but not that of its last change. */
static gboolean add_to_signature(const char *path, void *signature)
{
    struct stat file = {0};

    stat(path, &file);
    *(guint64 *)signature +=
        (2 * (guint64)g_str_hash(path) + 1) * (1 + 1000003 * (guint64)file.st_size + (guint64)file.st_ctim.tv_nsec +
                                               1000000000 * (guint64)file.st_ctim.tv_sec);
    return TRUE;
}

static gboolean is_closed(const char *path, void *unused G_GNUC_UNUSED)
{
    return !is_open_for_writing(path);
}

static gboolean for_files(const Item *item, FileFunc func, void *data)
{
    return for_files_in(item->sighting->parts, func, data) && for_files_in(item->linked, func, data);
}

void watch_look(Item *item, gint64 settle, gboolean urgent)
{
    const gint64 now = g_get_monotonic_time();
    guint64 signature = 0;

    if (!urgent && now < item->next_look)
        return;
    for_files(item, add_to_signature, &signature);
    if (!item->still_since || signature != item->signature) {
        item->still_since =
            !item->still_since && item->sighting->still_since ? item->sighting->still_since : g_get_monotonic_time();
        item->signature = signature;
        item->patience = settle;
        item->is_due = TRUE;
    }
    item->next_look = now + (now - item->still_since) / 16;
}

gboolean watch_is_still(Item *item, gint64 settle)
{
    if (g_get_monotonic_time() - item->still_since < item->patience)
        return FALSE;
    watch_look(item, settle, TRUE);
    if (g_get_monotonic_time() - item->still_since < item->patience)
        return FALSE;
    if (for_files(item, is_closed, NULL))
        return TRUE;
    item->still_since = g_get_monotonic_time();
    return FALSE;
}

gint64 watch_patience_for_failure(gint64 settle)
{
    return UNLIKELY * settle;
}

Extent extent_of(const Scan *scan)
{
    Extent extent = {scan->columns, scan->rows, {0}};

    for (Role role = 0; role < ROLES; role++)
        extent.frames[role] = scan->frames[role].count;
    return extent;
}

/* Without a list of angles, too few views are spread over the whole arc, and then they do not fit each other. */
static const char *sign_of_missing_views(const Work *work)
{
    static const char *const counted[] = {"files-missing", "views-missing", "angles-gap", "no-beam", NULL};
    static const char *const measured[] = {"views-inconsistent", "sample-moves", "axis-uncertain", "axis-contradicted",
                                           NULL};
    const GArray *warnings = work->session->warnings;

    for (guint i = 0; i < warnings->len; i++) {
        const BfWarning *warning = &g_array_index(warnings, BfWarning, i);
        if (g_strv_contains(counted, warning->code) ||
            (!work->scan.angles_origin && g_strv_contains(measured, warning->code)))
            return warning->message;
    }
    return NULL;
}

static const char *sign_of_missing_frames(const Job *job)
{
    static const char *const fewer[ROLES] = {
        "it has fewer views than the scan before", "it has fewer flats than the scan before",
        "it has fewer flats after the views than the scan before", "it has fewer darks than the scan before",
        "it has fewer sinograms than the scan before"};
    const Work *work = job->work;
    const Extent own = extent_of(&work->scan), *before = &job->before;
    const gboolean is_alike = own.columns == before->columns && own.rows == before->rows;

    for (Role role = 0; role < ROLES && is_alike; role++)
        if (own.frames[role] < before->frames[role] && !(role == PROJECTIONS && work->scan.angles_origin))
            return fewer[role];
    if (is_alike || own.frames[SINOGRAMS] || work->options.no_log)
        return NULL;
    return !own.frames[FLATS]                                  ? "it has no flats"
           : !own.frames[DARKS] && !work->options.paths[DARKS] ? "it has no darks"
                                                               : NULL;
}

gint64 watch_patience(const Job *job, char **why)
{
    const char *views = sign_of_missing_views(job->work), *frames = views ? NULL : sign_of_missing_frames(job);

    *why = g_strdup(views ? views : frames);
    return job->settle * (views ? SHORT_OF_VIEWS : frames ? UNLIKELY : 0);
}
