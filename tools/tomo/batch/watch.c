/* No layout marks a scan as complete. So it must have stopped changing, and the more it seems to lack, the longer. */
#include "batch.h"
#include "common/open-files.h"
#include "scan/layout.h"
#include "scan/series.h"

#include <sys/stat.h>

/* Times --settle. */
enum { UNLIKELY = 4, SHORT_OF_VIEWS = 60 };

/* Seconds by which a file server's clock may be behind ours. */
enum { SKEW = 600 };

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

typedef struct {
    guint64 signature;
    gint64 latest; /* seconds since 1970 */
} Stamps;

/* A copy may keep a file's old time of modification, but not that of its last change. */
static gboolean add_stamp(const char *path, void *data)
{
    Stamps *stamps = data;
    struct stat file = {0};

    stat(path, &file);
    const guint64 changed = 1000000000 * (guint64)file.st_ctim.tv_sec + (guint64)file.st_ctim.tv_nsec;
    stamps->signature += (2 * (guint64)g_str_hash(path) + 1) * (1 + 1000003 * (guint64)file.st_size + changed);
    stamps->latest = MAX(stamps->latest, file.st_ctim.tv_sec);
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
    Stamps stamps = {0};

    if (!urgent && now < item->next_look)
        return;
    for_files(item, add_stamp, &stamps);
    if (!item->still_since || stamps.signature != item->signature) {
        const gint64 age = g_get_real_time() - (stamps.latest + SKEW) * G_USEC_PER_SEC;
        const gint64 known = MIN(item->sighting->still_since ? item->sighting->still_since : now, now - age);
        item->still_since = item->still_since ? g_get_monotonic_time() : known;
        item->signature = stamps.signature;
        item->patience = settle;
        item->is_due = TRUE;
    }
    item->next_look = now + MIN((now - item->still_since) / 16, SHORT_OF_VIEWS * settle);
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

/* A list of angles says how many views are due. Without one, the scan before does. */
static gboolean has_count_of_views(const Job *job)
{
    const Scan *scan = &job->work->scan;

    return (scan->angles_origin && !g_str_has_prefix(scan->angles_origin, "even steps")) ||
           scan_main_role(scan) == SINOGRAMS || scan->views == job->before.frames[PROJECTIONS];
}

/* Too few views that are spread over the whole arc may not fit each other. */
static const char *sign_of_missing_views(const Job *job)
{
    static const char *const counted[] = {"files-missing", "views-missing", "angles-gap", "no-beam", NULL};
    static const char *const measured[] = {"views-disagree", "views-inconsistent", "axis-contradicted",
                                           "arc-contradicted", NULL};
    const GArray *warnings = job->work->session->warnings;

    for (guint i = 0; i < warnings->len; i++) {
        const BfWarning *warning = &g_array_index(warnings, BfWarning, i);
        if (g_strv_contains(counted, warning->code) ||
            (!has_count_of_views(job) && g_strv_contains(measured, warning->code)))
            return warning->message;
    }
    return NULL;
}

static const char *sign_of_missing_frames(const Job *job)
{
    static const char *const fewer[ROLES] = {[PROJECTIONS] = "it has fewer views than the scan before",
                                             [FLATS] = "it has fewer flats than the scan before",
                                             [FLATS_AFTER] = "it has fewer flats after the views than the scan before",
                                             [DARKS] = "it has fewer darks than the scan before",
                                             [SINOGRAMS] = "it has fewer sinograms than the scan before"};
    const Work *work = job->work;
    const Extent own = extent_of(&work->scan), *before = &job->before;
    const GArray *skipped = work->findings.skipped[PROJECTIONS];
    const gboolean is_alike = own.columns == before->columns && own.rows == before->rows;

    /* A file may have its full size from the start. */
    if (skipped && skipped->len && NUMBER_AT(skipped, skipped->len - 1) == (double)work->scan.views - 1)
        return "its last view is no measurement";
    if (!has_count_of_views(job))
        return "it has no list of angles to tell how many views are due";
    for (Role role = 0; role < ROLES && is_alike; role++)
        if (own.frames[role] < before->frames[role])
            return fewer[role];
    if (is_alike || own.frames[SINOGRAMS] || work->options.no_log)
        return NULL;
    return !own.frames[FLATS]                                  ? "it has no flats"
           : !own.frames[DARKS] && !work->options.paths[DARKS] ? "it has no darks"
                                                               : NULL;
}

gint64 watch_patience(const Job *job, char **why)
{
    const char *views = sign_of_missing_views(job), *frames = views ? NULL : sign_of_missing_frames(job);

    *why = g_strdup(views ? views : frames);
    return job->settle * (views ? SHORT_OF_VIEWS : frames ? UNLIKELY : 0);
}
