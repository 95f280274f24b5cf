/* Building graphs a node at a time. The first error stays, and later calls do nothing. */
#pragma once

#include "session.h"

typedef struct {
    BfGraph *graph;
    BfNode *last;
    GError *error;
    BfNode *raw, *dark, *corrected; /* the frames as they are counted, and if there are flats, their correction */
} Chain;

static inline Chain chain_begin(const Session *session)
{
    return (Chain){.graph = bf_graph_new(session->registry)};
}

/* Adds a node, fed by the last one. Set `last` to NULL to begin a new chain. */
BfNode *chain_add(Chain *chain, const char *filter, const char *name);
/* Feeds a further port of the last node. */
void chain_feed(Chain *chain, BfNode *from, int port);

/* These set a property of the last node. A NULL text leaves it alone. */
void chain_set(Chain *chain, const char *property, const char *text);
void chain_set_number(Chain *chain, const char *property, double number);
void chain_set_list(Chain *chain, const char *property, const double *numbers, gsize count);
/* So do NAN, a NULL array of doubles and a NULL pointer. */
void chain_set_given(Chain *chain, const char *property, double number);
void chain_set_array(Chain *chain, const char *property, const GArray *numbers);
void chain_set_pointer(Chain *chain, const char *property, void *pointer);

/* The first begins a new chain. */
void chain_add_memory_in(Chain *chain, float *frames, gint64 width, gint64 height, gint64 count);
void chain_add_memory_out(Chain *chain, float *room, gint64 floats);

/* The caller's graph, or NULL with the first error. */
BfGraph *chain_finish(Chain *chain, GError **error);
