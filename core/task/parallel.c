/* A filter's loop over several threads. */
#include "task.h"

typedef struct {
    BfTask *parent;
    void (*func)(BfTask *task, gint64 index, void *data);
    void *data;
    atomic_llong first_failure;
    GError *error;
} Loop;

static void call_with_task(gint64 index, void *data)
{
    Loop *loop = data;
    BfTask *parent = loop->parent;
    GMutex *lock = &parent->step->account->lock;

    if (index > loop->first_failure || bf_journal_stopped(&parent->step->context->journal))
        return;
    g_mutex_lock(lock);
    BfTask *task = parent->helpers->len ? g_ptr_array_steal_index_fast(parent->helpers, parent->helpers->len - 1)
                                        : bf_task_new(parent->step, NULL, NULL);
    g_mutex_unlock(lock);
    task->muted = parent->muted;
    task->traces = parent->traces;
    task->position = parent->position;
    task->in = parent->in;
    task->out = parent->out;
    task->in_is_packed = parent->in_is_packed;
    bf_task_apply(task, loop->func, index, loop->data);
    g_autoptr(GError) error = g_steal_pointer(&task->error);
    bf_task_reset(task, NULL);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(lock);
    g_ptr_array_add(parent->helpers, task);
    if (error && index < loop->first_failure) {
        loop->first_failure = index;
        g_clear_error(&loop->error);
        loop->error = g_steal_pointer(&error);
    }
}

void bf_for_each(BfTask *task, gint64 count, void (*func)(BfTask *task, gint64 index, void *data), void *data)
{
    Loop loop = {task, func, data, BF_ALL, NULL};

    bf_crew_loop(task->step->context->helpers, count, call_with_task, &loop);
    if (loop.error)
        bf_fail_with(task, loop.error);
    else if (bf_journal_stopped(&task->step->context->journal))
        bf_fail(task, BF_ERROR_CANCELLED, "cancelled");
}
