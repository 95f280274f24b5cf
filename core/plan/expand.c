/* From the user's graph to steps: checks its structure, orders it, and spells out what several
 * edges into one port mean. */
#include "internal.h"
#include "phases.h"
#include "text.h"

typedef struct {
    BfPlan *plan;
    const BfGraph *graph;
    const BfEdge *edges;
    GArray **into, **out_of; /* for each node, the indices of its edges */
    BfStep **steps;          /* for each node, the step that gives its output */
    int *turn, *turns;       /* for each edge: it carries frame i if i % turns == turn */
} Expansion;

static const BfNode *node_at(const Expansion *expansion, int index)
{
    return expansion->graph->nodes->pdata[index];
}

/* Follows a branch up to where it left a fan-out. Returns that edge, or -1. */
static int branch_root(const Expansion *expansion, int edge)
{
    for (guint hops = 0; hops < expansion->graph->nodes->len; hops++) {
        const int node = expansion->edges[edge].from;
        const GArray *into = expansion->into[node];
        int main_inputs = 0;

        if (expansion->out_of[node]->len > 1)
            return edge;
        for (guint i = 0; i < into->len; i++) {
            if (expansion->edges[g_array_index(into, int, i)].port == 0) {
                edge = g_array_index(into, int, i);
                main_inputs++;
            }
        }
        if (main_inputs != 1)
            break;
    }
    return -1;
}

static int by_root_backwards(const void *a, const void *b, void *expansion)
{
    return branch_root(expansion, *(const int *)b) - branch_root(expansion, *(const int *)a);
}

/* The edges into a port, in the order of their turns. Branches of one fan-out take turns at its frames,
 * the edge listed last first, and are gathered in that same order. */
static GArray *edges_into(Expansion *expansion, int node, int port)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(int));

    for (guint i = 0; i < expansion->into[node]->len; i++)
        if (expansion->edges[g_array_index(expansion->into[node], int, i)].port == port)
            g_array_append_val(edges, g_array_index(expansion->into[node], int, i));
    if (edges->len < 2)
        return edges;

    const int first_root = branch_root(expansion, g_array_index(edges, int, 0));
    for (guint i = 0; i < edges->len; i++) {
        const int root = branch_root(expansion, g_array_index(edges, int, i));
        if (root < 0 || expansion->edges[root].from != expansion->edges[first_root].from)
            return edges;
    }
    g_array_sort_with_data(edges, by_root_backwards, expansion);
    for (guint i = 0; i < edges->len; i++) {
        const int root = branch_root(expansion, g_array_index(edges, int, i));
        expansion->turn[root] = (int)i;
        expansion->turns[root] = (int)edges->len;
    }
    return edges;
}

static BfStep *feeding(Expansion *expansion, int edge)
{
    BfStep *producer = expansion->steps[expansion->edges[edge].from];
    if (expansion->turns[edge] == 0)
        return producer;

    g_autofree char *name = g_strdup_printf("%s (share %d)", producer->name, expansion->turn[edge] + 1);
    BfStep *select = bf_plan_add_step(expansion->plan, name,
                                      bf_values_new(bf_registry_find(expansion->graph->registry, "select", NULL)));
    const double first = expansion->turn[edge], step = expansion->turns[edge];
    bf_values_set_numbers(select->values, bf_values_find(select->values, "first", NULL), &first, 1, NULL);
    bf_values_set_numbers(select->values, bf_values_find(select->values, "step", NULL), &step, 1, NULL);
    bf_step_link(producer, select);
    g_ptr_array_add(expansion->plan->order, select);
    return select;
}

static BfStep *feeding_port(Expansion *expansion, int node, int port)
{
    g_autoptr(GArray) edges = edges_into(expansion, node, port);
    if (edges->len < 2)
        return edges->len ? feeding(expansion, g_array_index(edges, int, 0)) : NULL;

    g_autofree char *name = g_strdup_printf("%s (input %d)", node_at(expansion, node)->name, port);
    BfStep *gather = bf_plan_add_step(expansion->plan, name, bf_values_new(&bf_gather_plugin));
    gather->gathers = TRUE;
    for (guint i = 0; i < edges->len; i++)
        bf_step_link(feeding(expansion, g_array_index(edges, int, i)), gather);
    g_ptr_array_add(expansion->plan->order, gather);
    return gather;
}

static int ports_of(const Expansion *expansion, int node)
{
    const BfFilter *filter = &node_at(expansion, node)->values->plugin->filter;
    int ports = filter->flags & BF_INPUTS_VARY ? 1 : filter->inputs;

    for (guint i = 0; i < expansion->into[node]->len; i++)
        ports = MAX(ports, expansion->edges[g_array_index(expansion->into[node], int, i)].port + 1);
    return ports;
}

static gboolean add_step(Expansion *expansion, int index, GError **error)
{
    const BfNode *node = node_at(expansion, index);
    const BfFilter *filter = &node->values->plugin->filter;
    BfStep *step =
        bf_is_placeholder(filter) ? NULL : bf_plan_add_step(expansion->plan, node->name, bf_values_copy(node->values));

    for (int port = 0; port < ports_of(expansion, index); port++) {
        BfStep *producer = feeding_port(expansion, index, port);
        if (!producer)
            return bf_set_error(error, BF_ERROR_PIPELINE, "node '%s': its input %d is not connected", node->name, port);
        if (step)
            bf_step_link(producer, step);
        expansion->steps[index] = producer;
    }
    if (filter->kind != BF_SINK && expansion->out_of[index]->len == 0)
        return bf_set_error(error, BF_ERROR_PIPELINE,
                            "node '%s': its output is not connected; a chain must end in a sink, such as write or null",
                            node->name);
    if (step) {
        expansion->steps[index] = step;
        g_ptr_array_add(expansion->plan->order, step);
    }
    return TRUE;
}

/* Every node that still waits has a producer that waits, so going upstream must come round. */
static gboolean refuse_cycle(const Expansion *expansion, const guint *waiting, int node, GError **error)
{
    for (guint hops = 0; hops < expansion->graph->nodes->len; hops++) {
        const GArray *into = expansion->into[node];
        guint i = 0;
        while (!waiting[expansion->edges[g_array_index(into, int, i)].from])
            i++;
        node = expansion->edges[g_array_index(into, int, i)].from;
    }
    return bf_set_error(error, BF_ERROR_PIPELINE, "node '%s': it is part of a cycle", node_at(expansion, node)->name);
}

/* The connected nodes, producers first. */
static GArray *sorted_nodes(const Expansion *expansion, GError **error)
{
    const int count = (int)expansion->graph->nodes->len;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree guint *waiting = g_new(guint, count);

    for (int node = 0; node < count; node++) {
        waiting[node] = expansion->into[node]->len;
        if (waiting[node] == 0 && expansion->out_of[node]->len > 0)
            g_array_append_val(order, node);
    }
    for (guint i = 0; i < order->len; i++) {
        const GArray *out_of = expansion->out_of[g_array_index(order, int, i)];
        for (guint j = 0; j < out_of->len; j++) {
            const int consumer = expansion->edges[g_array_index(out_of, int, j)].to;
            if (--waiting[consumer] == 0)
                g_array_append_val(order, consumer);
        }
    }
    for (int node = 0; node < count; node++)
        if (waiting[node] && !refuse_cycle(expansion, waiting, node, error))
            return NULL;
    return g_steal_pointer(&order);
}

static gboolean add_steps(Expansion *expansion, GError **error)
{
    g_autoptr(GArray) order = sorted_nodes(expansion, error);

    /* Turns are found at the end of a branch, and needed at its start. */
    for (guint i = 0; order && i < order->len; i++)
        for (int port = 0; port < ports_of(expansion, g_array_index(order, int, i)); port++)
            g_array_unref(edges_into(expansion, g_array_index(order, int, i), port));
    for (guint i = 0; order && i < order->len; i++)
        if (!add_step(expansion, g_array_index(order, int, i), error))
            return FALSE;
    return order != NULL;
}

gboolean bf_expand_graph(BfPlan *plan, const BfGraph *graph, GError **error)
{
    const guint nodes = graph->nodes->len;

    if (graph->edges->len == 0)
        return bf_set_error(error, BF_ERROR_PIPELINE, "the graph has no edges, so there is nothing to run");

    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autofree BfStep **steps = g_new0(BfStep *, nodes);
    g_autofree int *turn = g_new0(int, graph->edges->len), *turns = g_new0(int, graph->edges->len);
    for (guint i = 0; i < 2 * nodes; i++)
        g_ptr_array_add(lists, g_array_new(FALSE, FALSE, sizeof(int)));
    Expansion expansion = {plan,
                           graph,
                           &g_array_index(graph->edges, BfEdge, 0),
                           (GArray **)lists->pdata,
                           (GArray **)lists->pdata + nodes,
                           steps,
                           turn,
                           turns};

    for (int edge = 0; edge < (int)graph->edges->len; edge++) {
        g_array_append_val(expansion.into[expansion.edges[edge].to], edge);
        g_array_append_val(expansion.out_of[expansion.edges[edge].from], edge);
    }
    return add_steps(&expansion, error);
}
