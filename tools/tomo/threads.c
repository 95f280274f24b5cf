#include "threads.h"

typedef struct {
    void (*func)(gint64 index, void *data);
    gint64 index;
    void *data;
    GThread *thread;
} Call;

static void *make_call(void *data)
{
    const Call *call = data;

    call->func(call->index, call->data);
    return NULL;
}

void run_at_once(gint64 count, void (*func)(gint64 index, void *data), void *data)
{
    g_autofree Call *calls = g_new(Call, count);

    for (gint64 i = 0; i < count; i++) {
        calls[i] = (Call){func, i, data, NULL};
        calls[i].thread = i > 0 ? g_thread_try_new("check", make_call, &calls[i], NULL) : NULL;
    }
    for (gint64 i = 0; i < count; i++) {
        if (calls[i].thread)
            g_thread_join(calls[i].thread);
        else
            make_call(&calls[i]);
    }
}
