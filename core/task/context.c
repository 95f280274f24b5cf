#include "context.h"

#include "host.h"

enum { MOST_THREADS = 1024, MOST_THREADS_BY_DEFAULT = 32 };

void bf_context_init(BfContext *context, const BfGraph *graph, BfResources *resources)
{
    *context = (BfContext){
        .lease.host = bf_pool_new(),
        .sharing = {.share.count = 1,
                    .graph = graph,
                    .inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    .stored = g_array_new(FALSE, FALSE, sizeof(BfStored)),
                    .complete = TRUE},
        .resources = bf_resources_ref(resources),
    };
    bf_journal_init(&context->journal);
    bf_room_set_scratch(&context->lease.stores, NULL);
    g_mutex_init(&context->sharing.lock);
    g_mutex_init(&context->opening);
}

void bf_context_clear(BfContext *context)
{
    g_clear_pointer(&context->helpers, bf_crew_free);
    g_clear_pointer(&context->trace, bf_trace_free);
    bf_context_give_back(context);
    bf_pool_free(context->lease.host);
    for (int i = 0; i < bf_context_devices(context); i++)
        bf_pool_free(context->lease.devices[i]);
    g_free(context->lease.devices);
    g_free(context->lease.stores.scratch);

    g_hash_table_unref(context->sharing.inputs);
    g_array_unref(context->sharing.stored);
    g_free((char *)context->sharing.share.graph);
    g_free((char *)context->sharing.share.unlabelled);
    g_free((char *)context->sharing.share.inputs);
    g_mutex_clear(&context->sharing.lock);
    g_mutex_clear(&context->opening);
    bf_journal_clear(&context->journal);
    bf_resources_unref(context->resources);
}

void bf_context_set_threads(BfContext *context, gint64 threads)
{
    const int cores = bf_host_cores();

    context->threads = (int)(threads ? MIN(threads, MOST_THREADS) : MIN(cores, MOST_THREADS_BY_DEFAULT));
    /* Whoever runs a loop takes part in it. */
    context->helpers = bf_crew_new("bf-loop", context->threads - 1);
}

gboolean bf_context_open_devices(BfContext *context, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&context->opening);
    const gint64 began = g_get_monotonic_time();

    if (context->gpus)
        return TRUE;
    context->gpus = bf_resources_open(context->resources, error);
    bf_trace_host(context->trace, "plan", "wait for the devices", began);
    context->lease.devices = g_new(BfPool *, bf_context_devices(context));
    for (int i = 0; i < bf_context_devices(context); i++)
        context->lease.devices[i] = bf_pool_new();
    return context->gpus != NULL;
}

void bf_context_give_back(BfContext *context)
{
    bf_pool_give_back(context->lease.host);
    for (int i = 0; i < bf_context_devices(context); i++)
        bf_pool_give_back(context->lease.devices[i]);
}
