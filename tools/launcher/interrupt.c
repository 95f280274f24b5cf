/* A thread takes the signals, not a handler: OpenCL compilers replace handlers with their own. */
#include "interrupt.h"

#include "cluster.h"
#include "progress.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static GMutex lock;
static sigset_t signals;
static struct {
    BfRun *run;
    BfTomo *tomo;
    gboolean resumable;
    BfProgress progress;
} watched;

char *interrupt_message(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    if (watched.tomo)
        return g_strdup("interrupted; the same call does the rest");
    if (watched.progress.frames <= 0)
        return g_strdup("interrupted before any frame was written");
    g_autofree char *total = watched.progress.total < 0 ? NULL : g_strdup_printf(" of %ld", watched.progress.total);
    return g_strdup_printf("interrupted after %ld%s frames were written; only whole files have their names%s",
                           watched.progress.frames, total ? total : "",
                           watched.resumable ? ", and --resume does the rest" : "");
}

static void *wait_for_signal(void *unused G_GNUC_UNUSED)
{
    int number;

    sigwait(&signals, &number);
    g_mutex_lock(&lock);
    const gboolean running = watched.run || watched.tomo;
    if (watched.run)
        bf_run_cancel(watched.run);
    if (watched.tomo)
        bf_tomo_cancel(watched.tomo);
    g_mutex_unlock(&lock);
    /* No kernel or compiler can be stopped, but outputs are safe from an end at any moment.
     * A second signal ends the wait. */
    if (running)
        sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = 1});
    g_autofree char *message = interrupt_message();
    progress_clear();
    if (cluster_place()->rank == 0)
        fprintf(stderr, "beamflow: %s\n", message);
    _exit(130);
}

void interrupt_listen(void)
{
    static gboolean listening;

    if (listening)
        return;
    listening = TRUE;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_thread_unref(g_thread_new("bf-signals", wait_for_signal, NULL));
}

void interrupt_watch(BfRun *run, gboolean resumable)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

    watched.run = run;
    if (run)
        watched.resumable = resumable;
}

void interrupt_watch_tomo(BfTomo *tomo)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    watched.tomo = tomo;
}

void interrupt_note(const BfProgress *progress)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    watched.progress = *progress;
}
