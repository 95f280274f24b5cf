#include "tuner.h"

BfTuner *bf_tuner_new(BfRegistry *registry, BfResources *resources)
{
    BfTuner *tuner = g_new(BfTuner, 1);

    *tuner = (BfTuner){.registry = registry, .resources = resources};
    return tuner;
}

void bf_tuner_free(BfTuner *tuner)
{
    g_queue_clear_full(&tuner->rows, (GDestroyNotify)rows_free);
    g_queue_clear_full(&tuner->derived, (GDestroyNotify)decision_release);
    g_queue_clear_full(&tuner->checked, (GDestroyNotify)decision_release);
    g_free(tuner);
}

void rows_free(Rows *rows)
{
    bf_stack_unref(rows->stack);
    g_free(rows->graph);
    g_free(rows);
}

void *queue_use(GQueue *queue, void *item, guint most, GDestroyNotify free_item)
{
    g_queue_remove(queue, item);
    g_queue_push_head(queue, item);
    if (queue->length > most)
        free_item(g_queue_pop_tail(queue));
    return item;
}
