/* A task's life, and the plugin API for errors, warnings and results. */
#include "task.h"

#include <math.h>

typedef struct {
    void *pointer;
    GDestroyNotify destroy;
} Kept;

GArray *bf_kept_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Kept));
}

void bf_kept_free(GArray *kept)
{
    for (guint i = kept->len; i-- > 0;)
        g_array_index(kept, Kept, i).destroy(g_array_index(kept, Kept, i).pointer);
    g_array_unref(kept);
}

BfTask *bf_task_new(BfStep *step, BfOutlet *outlet, BfGpu *gpu)
{
    BfTask *task = g_new(BfTask, 1);
    *task = (BfTask){
        .step = step,
        .outlet = outlet,
        .gpu = gpu,
        .state = g_malloc0(step->filter.state_size),
        .temporary = g_ptr_array_new_with_free_func((GDestroyNotify)bf_frames_unref),
        .held = g_ptr_array_new_with_free_func((GDestroyNotify)bf_frames_unref),
        .kept = bf_kept_new(),
        .helpers = g_ptr_array_new_with_free_func((GDestroyNotify)bf_task_free),
    };
    return task;
}

void bf_task_reset(BfTask *task, BfGpu *gpu)
{
    g_ptr_array_set_size(task->temporary, 0);
    g_ptr_array_set_size(task->held, 0);
    g_clear_pointer(&task->counters, g_array_unref);
    if (gpu != task->gpu)
        g_clear_pointer(&task->kernels, g_ptr_array_unref);
    g_clear_error(&task->error);
    if (task->state)
        memset(task->state, 0, task->step->filter.state_size);
    task->gpu = gpu;
    task->in = NULL;
    task->out = NULL;
}

void bf_task_free(BfTask *task)
{
    bf_kept_free(task->kept);
    g_ptr_array_unref(task->temporary);
    g_ptr_array_unref(task->held);
    g_ptr_array_unref(task->helpers);
    g_clear_pointer(&task->kernels, g_ptr_array_unref);
    g_clear_pointer(&task->counters, g_array_unref);
    g_clear_error(&task->error);
    g_free(task->state);
    g_free(task);
}

void bf_task_apply(BfTask *task, void (*func)(BfTask *task, gint64 index, void *data), gint64 index, void *data)
{
    jmp_buf exit, *outer = task->exit;

    task->exit = &exit;
    if (!task->error) {
        if (setjmp(exit) == 0)
            func(task, index, data);
    }
    task->exit = outer;
}

static void call_back(BfTask *task, gint64 unused G_GNUC_UNUSED, void *callback)
{
    (*(BfCallback *)callback)(task);
}

void bf_task_invoke(BfTask *task, BfCallback callback)
{
    if (callback)
        bf_task_apply(task, call_back, 0, (void *)&callback);
}

void bf_task_call(BfTask *task, BfCallback callback)
{
    bf_task_invoke(task, callback);
    g_ptr_array_set_size(task->temporary, 0);
}

gboolean bf_task_check(BfTask *task, GError **error)
{
    if (!task->error)
        return TRUE;
    const GPtrArray *members = task->step->members;
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; members && i + 1 < members->len; i++)
        g_string_append_printf(names, "'%s' + ", ((BfStep *)members->pdata[i])->name);
    g_propagate_prefixed_error(error, g_steal_pointer(&task->error), "node %s'%s': ", names->str, task->step->name);
    return FALSE;
}

gboolean bf_task_report(BfTask *task)
{
    GError *error = NULL;
    if (bf_task_check(task, &error))
        return TRUE;
    bf_journal_fail(&task->step->context->journal, error);
    return FALSE;
}

BfFrames *bf_task_own(BfTask *task, BfFrames *frames)
{
    g_ptr_array_add(task->temporary, frames);
    return frames;
}

GError **bf_task_error(BfTask *task)
{
    return task->error ? NULL : &task->error;
}

void bf_show_iteration(BfTask *task, gint64 iteration)
{
    task->step->context->iteration = iteration;
}

void *bf_keep(BfTask *task, void *pointer, GDestroyNotify destroy)
{
    const Kept kept = {pointer, destroy};
    BfStep *step = task->step;
    /* A source's or sink's other tasks last for one batch only. */
    BfTask *keeper = !task->outlet || step->filter.kind >= BF_SOURCE ? step->task : task;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&step->account->lock);

    if (pointer)
        g_array_append_val(task->traces ? task->traces->kept : keeper->kept, kept);
    return pointer;
}

void bf_fail(BfTask *task, BfError code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    bf_fail_with(task, g_error_new_valist(BF_ERROR, (int)code, format, args));
    va_end(args);
}

void bf_fail_with(BfTask *task, GError *error)
{
    if (error->domain != BF_ERROR) {
        error->domain = BF_ERROR;
        error->code = BF_ERROR_FAILED;
    }
    g_propagate_error(bf_task_error(task), error);
}

gboolean bf_failed(BfTask *task)
{
    return task->error || bf_journal_stopped(&task->step->context->journal);
}

void bf_task_warn(BfTask *task, const char *code, const char *format, const char *text)
{
    BfStep *step = task->step;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&step->account->lock);

    for (int i = 0; task->traces && i < 3; i++)
        g_ptr_array_add(task->traces->warnings, g_strdup((const char *[]){code, format, text}[i]));
    if (g_hash_table_add(step->account->warned, g_strdup(format)))
        bf_journal_warn(&step->context->journal, code, "node '%s': %s", step->name, text);
}

G_GNUC_PRINTF(3, 0) static void warn(BfTask *task, const char *code, const char *format, va_list args)
{
    g_mutex_lock(&task->step->account->lock);
    const gboolean told = g_hash_table_contains(task->step->account->warned, format);
    g_mutex_unlock(&task->step->account->lock);
    if (told && !task->traces)
        return;
    g_autofree char *text = g_strdup_vprintf(format, args);
    bf_task_warn(task, code, format, text);
}

void bf_warn(BfTask *task, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    warn(task, task->step->filter.name, format, args);
    va_end(args);
}

void bf_warn_as(BfTask *task, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    warn(task, code, format, args);
    va_end(args);
}

void bf_publish(BfTask *task, const char *result, double value)
{
    const BfResult *results = task->step->filter.results;
    int index = 0;

    while (results[index].name && !g_str_equal(results[index].name, result))
        index++;
    if (!results[index].name)
        bf_fail(task, BF_ERROR_FAILED, "its filter publishes '%s', which is not among its results", result);
    if (!results[index].name || task->muted)
        return;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&task->step->account->lock);
    BfOutcome *outcome = &task->step->account->outcomes[index];
    const BfMerge merge = results[index].merge;
    if (!outcome->published || (merge == BF_MERGE_LAST && task->position >= outcome->frame))
        *outcome = (BfOutcome){TRUE, value, task->position};
    else if (merge == BF_MERGE_SUM)
        outcome->value += value;
    else if (merge != BF_MERGE_LAST)
        outcome->value = merge == BF_MERGE_MIN ? fmin(outcome->value, value) : fmax(outcome->value, value);
}
