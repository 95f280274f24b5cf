/* The whole volume, made by the library call of `beamflow reconstruct`, beside the requests for slices. */
#include "viewer.h"

struct Job {
    const Launch *launch;
    GMutex lock;
    GThread *thread;
    BfTomo *tomo; /* while it runs */
    const char *state;
    BfProgress progress;
    gint64 began, ended;
    char *message;
    GPtrArray *warnings;
};

Job *job_new(const Launch *launch)
{
    Job *job = g_new(Job, 1);

    *job = (Job){.launch = launch, .state = "none", .warnings = g_ptr_array_new_with_free_func(g_free)};
    return job;
}

static void on_progress(const BfProgress *progress, void *data)
{
    Job *job = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

    job->progress = *progress;
}

static void on_warning(const char *message, void *data)
{
    Job *job = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

    g_ptr_array_add(job->warnings, g_utf8_make_valid(message, -1));
}

static gboolean execute(BfRun *run, void *job, GError **error)
{
    bf_run_on_progress(run, on_progress, job);
    const gboolean ok = ((Job *)job)->launch->execute(run, NULL, error);
    for (int i = 0; bf_run_warning(run, i); i++)
        on_warning(bf_run_warning(run, i)->message, job);
    return ok;
}

static void *work(void *data)
{
    Job *job = data;
    g_autoptr(GError) error = NULL;
    const gboolean ok = bf_tomo_reconstruct(job->tomo, &error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

    job->state = ok ? "finished" : g_error_matches(error, BF_ERROR, BF_ERROR_CANCELLED) ? "cancelled" : "failed";
    job->message = ok ? NULL : g_strdup(error->message);
    job->ended = g_get_monotonic_time();
    g_clear_pointer(&job->tomo, bf_tomo_free);
    return NULL;
}

gboolean job_start(Job *job, GStrv given, GError **error)
{
    g_auto(GStrv) options = given;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

    if (job->tomo)
        return refuse(error, "a volume is being made; cancel that first");
    if (!(job->tomo = options_to_tomo(job->launch, options, error)))
        return FALSE;
    g_clear_pointer(&job->thread, g_thread_join);
    g_clear_pointer(&job->message, g_free);
    g_ptr_array_set_size(job->warnings, 0);
    job->progress = (BfProgress){0};
    job->state = "running";
    job->began = g_get_monotonic_time();
    bf_tomo_on_warning(job->tomo, on_warning, job);
    bf_tomo_set_runner(job->tomo, execute, job);
    bf_tomo_set_probe_runner(job->tomo, job->launch->execute, NULL);
    job->thread = g_thread_new("bf-volume", work, job);
    return TRUE;
}

void job_cancel(Job *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);

    if (job->tomo)
        bf_tomo_cancel(job->tomo);
}

JsonObject *job_state(Job *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    JsonObject *object = json_object_new();
    JsonArray *warnings = json_array_new();

    json_object_set_string_member(object, "state", job->state);
    json_object_set_double_member(object, "fraction", job->progress.fraction);
    json_object_set_int_member(object, "frames", job->progress.frames);
    json_object_set_int_member(object, "total", job->progress.total);
    json_object_set_double_member(object, "seconds",
                                  (double)((job->tomo ? g_get_monotonic_time() : job->ended) - job->began) / 1e6);
    if (job->message)
        set_text(object, "message", job->message);
    for (guint i = 0; i < job->warnings->len; i++)
        json_array_add_string_element(warnings, job->warnings->pdata[i]);
    json_object_set_array_member(object, "warnings", warnings);
    return object;
}

gboolean job_free(Job *job)
{
    const gint64 now = g_get_monotonic_time();

    job_cancel(job);
    g_clear_pointer(&job->thread, g_thread_join);
    const gboolean unfinished = job->ended >= now && !g_str_equal(job->state, "finished");
    g_free(job->message);
    g_ptr_array_unref(job->warnings);
    g_free(job);
    return unfinished;
}
