#include "chain.h"

#include <math.h>

BfNode *chain_add(Chain *chain, const char *filter, const char *name)
{
    BfNode *before = chain->last;

    chain->last = chain->error ? NULL : bf_graph_add(chain->graph, filter, name, &chain->error);
    if (before)
        chain_feed(chain, before, 0);
    return chain->last;
}

void chain_feed(Chain *chain, BfNode *from, int port)
{
    if (!chain->error)
        bf_graph_connect(chain->graph, from, chain->last, port, &chain->error);
}

void chain_set(Chain *chain, const char *property, const char *text)
{
    if (!chain->error && text)
        bf_node_set(chain->last, property, text, &chain->error);
}

void chain_set_list(Chain *chain, const char *property, const double *numbers, gsize count)
{
    if (!chain->error)
        bf_node_set_numbers(chain->last, property, numbers, count, &chain->error);
}

void chain_set_number(Chain *chain, const char *property, double number)
{
    chain_set_list(chain, property, &number, 1);
}

void chain_set_given(Chain *chain, const char *property, double number)
{
    if (!isnan(number))
        chain_set_number(chain, property, number);
}

void chain_set_array(Chain *chain, const char *property, const GArray *numbers)
{
    if (numbers)
        chain_set_list(chain, property, &g_array_index(numbers, double, 0), numbers->len);
}

void chain_set_pointer(Chain *chain, const char *property, void *pointer)
{
    if (!chain->error && pointer)
        bf_node_set_pointer(chain->last, property, pointer, &chain->error);
}

void chain_add_memory_in(Chain *chain, float *frames, gint64 width, gint64 height, gint64 count)
{
    chain->last = NULL;
    chain_add(chain, "memory-in", NULL);
    chain_set_pointer(chain, "pointer", frames);
    chain_set_number(chain, "width", (double)width);
    chain_set_number(chain, "height", (double)height);
    chain_set_number(chain, "number", (double)count);
}

void chain_add_memory_out(Chain *chain, float *room, gint64 floats)
{
    chain_add(chain, "memory-out", NULL);
    chain_set_pointer(chain, "pointer", room);
    chain_set_number(chain, "max-size", (double)(floats * sizeof(float)));
}

BfGraph *chain_finish(Chain *chain, GError **error)
{
    if (!chain->error)
        return chain->graph;
    g_propagate_error(error, chain->error);
    bf_graph_free(chain->graph);
    return NULL;
}
