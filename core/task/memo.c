#include "memo.h"

#include "task.h"

struct BfMemo {
    gatomicrefcount refs;
    GMutex lock;
    GHashTable *latest; /* BfTraces, by filter and key */
    GPtrArray *all;     /* the outdated too, which a run may still use */
};

static void free_traces(void *data)
{
    BfTraces *traces = data;
    bf_kept_free(traces->kept);
    g_ptr_array_unref(traces->claims);
    g_ptr_array_unref(traces->warnings);
    g_free(traces);
}

BfMemo *bf_memo_new(void)
{
    BfMemo *memo = g_new(BfMemo, 1);

    *memo = (BfMemo){.latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .all = g_ptr_array_new_with_free_func(free_traces)};
    g_atomic_ref_count_init(&memo->refs);
    g_mutex_init(&memo->lock);
    return memo;
}

BfMemo *bf_memo_ref(BfMemo *memo)
{
    g_atomic_ref_count_inc(&memo->refs);
    return memo;
}

void bf_memo_unref(BfMemo *memo)
{
    if (!g_atomic_ref_count_dec(&memo->refs))
        return;
    g_hash_table_unref(memo->latest);
    g_ptr_array_unref(memo->all);
    g_mutex_clear(&memo->lock);
    g_free(memo);
}

/* FALSE if a file has changed. */
static gboolean repeat(BfTask *task, const BfTraces *traces)
{
    char **claim = (char **)traces->claims->pdata, **warning = (char **)traces->warnings->pdata;

    for (guint i = 0; i < traces->claims->len; i += 2)
        if (!bf_claim_again(task, claim[i + 1], claim[i]))
            return FALSE;
    for (guint i = 0; i < traces->warnings->len; i += 3)
        bf_task_warn(task, warning[i], warning[i + 1], warning[i + 2]);
    return TRUE;
}

void *bf_once(BfTask *task, const char *key, void *(*make)(BfTask *task, void *data), void *data)
{
    BfMemo *memo = task->step->context->memo;

    if (!memo || task->traces)
        return make(task, data);
    g_autofree char *full_key = g_strconcat(task->step->filter.name, "\n", key, NULL);
    g_mutex_lock(&memo->lock);
    BfTraces *traces = g_hash_table_lookup(memo->latest, full_key);
    g_mutex_unlock(&memo->lock);
    if (traces && repeat(task, traces))
        return traces->value;

    traces = task->traces = g_new(BfTraces, 1);
    *traces =
        (BfTraces){bf_kept_new(), g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), NULL};
    traces->value = make(task, data);
    task->traces = NULL;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memo->lock);
    g_ptr_array_add(memo->all, traces);
    if (!bf_failed(task))
        g_hash_table_insert(memo->latest, g_steal_pointer(&full_key), traces);
    return traces->value;
}
