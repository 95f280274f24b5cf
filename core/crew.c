#include "crew.h"

#include "text.h"

#include <stdatomic.h>

struct BfCrew {
    const char *name;
    guint most;

    GMutex lock;
    GCond has_work, left_loop;
    GQueue queue;
    GPtrArray *threads;
    int spare; /* threads without work, less the openings in the queue */
    gboolean closing;
};

GThread *bf_thread_new(const char *name, GThreadFunc func, void *data, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GThread *thread = g_thread_try_new(name, func, data, &cause);

    if (!thread)
        bf_set_error(error, BF_ERROR_MEMORY, "the host has no room for another thread: %s", cause->message);
    return thread;
}

BfCrew *bf_crew_new(const char *name, int most_threads)
{
    BfCrew *crew = g_new(BfCrew, 1);

    *crew = (BfCrew){.name = name, .most = most_threads, .threads = g_ptr_array_sized_new(most_threads)};
    g_mutex_init(&crew->lock);
    g_cond_init(&crew->has_work);
    g_cond_init(&crew->left_loop);
    return crew;
}

void bf_crew_free(BfCrew *crew)
{
    g_mutex_lock(&crew->lock);
    crew->closing = TRUE;
    g_cond_broadcast(&crew->has_work);
    g_mutex_unlock(&crew->lock);
    for (guint i = 0; i < crew->threads->len; i++)
        g_thread_join(crew->threads->pdata[i]);
    g_ptr_array_unref(crew->threads);
    g_mutex_clear(&crew->lock);
    g_cond_clear(&crew->has_work);
    g_cond_clear(&crew->left_loop);
    g_free(crew);
}

static void *serve(void *data)
{
    BfCrew *crew = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

    while (crew->queue.length > 0 || !crew->closing) {
        BfWork *work = g_queue_peek_head(&crew->queue);
        if (!work) {
            g_cond_wait(&crew->has_work, &crew->lock);
            continue;
        }
        if (--work->openings == 0)
            g_queue_unlink(&crew->queue, &work->link);
        g_mutex_unlock(&crew->lock);
        work->func(work);
        g_mutex_lock(&crew->lock);
        crew->spare++;
    }
    return NULL;
}

static gboolean offer(BfCrew *crew, BfWork *work, int openings, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);

    for (; crew->spare < openings && crew->threads->len < crew->most; crew->spare++) {
        GThread *thread = bf_thread_new(crew->name, serve, crew, crew->threads->len ? NULL : error);
        if (!thread)
            break;
        g_ptr_array_add(crew->threads, thread);
    }
    if (crew->threads->len == 0)
        return FALSE;
    crew->spare -= work->openings = openings;
    work->link = (GList){.data = work};
    g_queue_push_tail_link(&crew->queue, &work->link);
    (openings > 1 ? g_cond_broadcast : g_cond_signal)(&crew->has_work);
    return TRUE;
}

gboolean bf_crew_submit(BfCrew *crew, BfWork *work, GError **error)
{
    return offer(crew, work, 1, error);
}

typedef struct {
    BfWork work;
    BfCrew *crew;
    void (*func)(gint64 index, void *data);
    void *data;
    gint64 count;
    atomic_llong next;
    int left; /* helpers that have come and gone */
} Loop;

static void go_round(Loop *loop)
{
    for (gint64 index; (index = loop->next++) < loop->count;)
        loop->func(index, loop->data);
}

static void help(BfWork *work)
{
    Loop *loop = (Loop *)work;

    go_round(loop);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&loop->crew->lock);
    loop->left++;
    g_cond_broadcast(&loop->crew->left_loop);
}

void bf_crew_loop(BfCrew *crew, gint64 count, void (*func)(gint64 index, void *data), void *data)
{
    Loop loop = {.work.func = help, .crew = crew, .func = func, .data = data, .count = count};
    const int helpers = (int)MIN((gint64)crew->most, count - 1);
    const gboolean offered = helpers > 0 && offer(crew, &loop.work, helpers, NULL);

    go_round(&loop);
    if (!offered)
        return;
    /* Helpers that have not come yet are no longer wanted, so a loop never waits for a busy thread. */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crew->lock);
    if (loop.work.openings > 0)
        g_queue_unlink(&crew->queue, &loop.work.link);
    crew->spare += loop.work.openings;
    while (loop.left < helpers - loop.work.openings)
        g_cond_wait(&crew->left_loop, &crew->lock);
}
