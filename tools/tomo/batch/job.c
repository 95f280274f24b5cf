/* One scan of a batch, on its own thread. */
#include "batch.h"
#include "report/overview.h"
#include "sweep.h"

static const char *scan_of(const Job *job)
{
    return member_text(job->row, "scan");
}

static gboolean hold(Job *job, gint64 patience, const char *why, GError **error)
{
    job->ending = HELD;
    job->patience = patience;
    return tomo_fail(error, BF_ERROR_INPUT, "%s", why);
}

static gboolean approve(void *data, GError **error)
{
    Job *job = data;
    g_autofree char *why = NULL;
    const gint64 patience = job->settle ? watch_patience(job, &why) : 0;

    return job->stillness >= patience || hold(job, patience, why, error);
}

static gboolean take_turn(void *data, GError **error)
{
    Job *job = data;
    Lane *lane = job->lane;

    g_mutex_lock(&lane->lock);
    while (lane->is_taken)
        g_cond_wait(&lane->freed, &lane->lock);
    job->has_turn = lane->is_taken = TRUE;
    g_mutex_unlock(&lane->lock);
    if (g_atomic_int_get(&job->tomo->session.cancelled))
        return tomo_fail(error, BF_ERROR_CANCELLED, "the batch was cancelled");
    if (job->has_run)
        return TRUE;
    job->has_run = TRUE;
    g_async_queue_push(job->news, job->news);
    return record_save(job->folder, scan_of(job), job->digest, FALSE, error);
}

static void end_turn(void *data)
{
    Job *job = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lane->lock);

    if (!job->has_turn)
        return;
    job->has_turn = job->lane->is_taken = FALSE;
    g_cond_signal(&job->lane->freed);
}

/* Trials have a sheet in place of a report. */
static void describe_trials(Job *job)
{
    const Options *options = &job->work->options;
    const GArray *warnings = job->work->session->warnings;
    g_auto(Sweep) sweep = {0};
    g_autofree char *sheet = options->sweep && sweep_parse(options->sweep, job->work->session->registry, &sweep, NULL)
                                 ? sweep_file(&sweep, ".png")
                                 : g_strdup("axis-trials.png");

    row_set_state(job->row, "finished", NULL);
    row_set_files(job->row, sheet, sheet);
    member_set_text(job->row, "verdict", warnings->len ? "doubtful" : "sound");
    for (guint i = 0; i < warnings->len; i++) {
        member_add_text(job->row, "warnings", g_array_index(warnings, BfWarning, i).message);
        member_add_text(job->row, "warning_codes", g_array_index(warnings, BfWarning, i).code);
    }
}

static gboolean makes_trials(const Options *options)
{
    return options->sweep || !isnan(options->try_axis[0]);
}

static void describe_result(Job *job)
{
    g_autoptr(JsonObject) report = makes_trials(&job->work->options) ? NULL : object_load(job->folder, "report.json");

    if (report)
        row_take_report(job->row, report);
    else if (makes_trials(&job->work->options))
        describe_trials(job);
}

/* Files that the scan links to have not been watched before it was first opened. */
static gboolean identify(Job *job, GError **error)
{
    g_autoptr(GPtrArray) linked = job->settle ? g_ptr_array_new_with_free_func(g_free) : NULL;

    if (!(job->digest = record_digest(job->work, linked, error)))
        return FALSE;
    if (!linked || linked->len <= MAX(job->linked ? job->linked->len : 0, 1))
        return TRUE;
    g_clear_pointer(&job->linked, g_ptr_array_unref);
    job->linked = g_steal_pointer(&linked);
    return hold(job, job->settle, "the files that it links to may be growing", error);
}

static gboolean reconstruct(Job *job, GError **error)
{
    Work *work = job->work;
    Session *session = work->session;

    if (!work_begin(job->tomo, work, error) || !identify(job, error))
        return FALSE;
    job->extent = extent_of(&work->scan);
    const Standing standing = record_standing(job->folder, scan_of(job), job->digest);
    if (standing == OF_ANOTHER_SCAN && !work->options.overwrite)
        return tomo_fail(error, BF_ERROR_OUTPUT,
                         "%s holds the result of another scan; give another --output, or --overwrite", job->folder);
    /* Trials are quick, and only making them tells their warnings. */
    if (standing == COMPLETE && !makes_trials(&work->options)) {
        job->ending = SKIPPED;
        describe_result(job);
        return TRUE;
    }
    session->resumes = standing == BEGUN;
    session->is_listed = TRUE;
    session->hooks = (Hooks){approve, take_turn, end_turn, job};
    if (!approve(job, error))
        return FALSE;
    const gboolean ok = work_complete(work, error);
    /* --strict fails a scan that has its report. */
    if (ok || job->has_run)
        describe_result(job);
    return ok && record_save(job->folder, scan_of(job), job->digest, TRUE, error);
}

static void work_on(Job *job)
{
    g_auto(Work) work = {.session = &job->tomo->session};
    g_autoptr(GError) error = NULL;

    job->work = &work;
    job->ending = FINISHED;
    const gboolean ok = reconstruct(job, &error);
    job->work = NULL;
    if (ok)
        return;
    job->message = g_strdup(error->message);
    if (g_error_matches(error, BF_ERROR, BF_ERROR_CANCELLED)) {
        job->ending = STOPPED;
    } else if (job->ending != HELD) {
        job->patience = watch_patience_for_failure(job->settle);
        job->ending = job->stillness < job->patience && !job->has_run ? HELD : FAILED;
    }
}

void *job_run(void *data)
{
    Job *job = data;
    const gint64 began = g_get_monotonic_time();

    work_on(job);
    job->seconds = (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC;
    job->has_ended = TRUE;
    g_async_queue_push(job->news, job->news);
    return NULL;
}
