/* The plugin API for the files that a run reads, and for outputs that several runs make. */
#include "task.h"
#include "text.h"

#include <sys/stat.h>

static BfSharing *sharing_of(BfTask *task)
{
    return &task->step->context->sharing;
}

static char *identity_of(const struct stat *file)
{
    return g_strdup_printf("%lx:%lx", (gulong)file->st_dev, (gulong)file->st_ino);
}

/* Records of finished work have a digest of these, so their form must stay. */
static char *stamp_of(const struct stat *file, const char *path)
{
    return g_strdup_printf("%ld %ld.%09ld %s", (long)file->st_size, (long)file->st_mtim.tv_sec, file->st_mtim.tv_nsec,
                           path);
}

/* Takes over the stamp. Many threads index files, so little is done under the lock. */
static void claim(BfTask *task, const struct stat *file, char *stamp, const char *path)
{
    char *identity = identity_of(file);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sharing_of(task)->lock);

    if (task->traces) {
        g_ptr_array_add(task->traces->claims, g_strdup(stamp));
        g_ptr_array_add(task->traces->claims, g_strdup(path));
    }
    g_hash_table_insert(sharing_of(task)->inputs, identity, stamp);
}

void bf_claim_input(BfTask *task, const char *path)
{
    struct stat file;

    if (stat(path, &file) == 0)
        claim(task, &file, stamp_of(&file, path), path);
}

gboolean bf_claim_again(BfTask *task, const char *path, const char *before)
{
    struct stat file;
    g_autofree char *stamp = stat(path, &file) == 0 ? stamp_of(&file, path) : NULL;

    if (g_strcmp0(stamp, before) != 0)
        return FALSE;
    claim(task, &file, g_steal_pointer(&stamp), path);
    return TRUE;
}

gboolean bf_sharing_has_input(BfSharing *sharing, const char *path)
{
    struct stat file;
    g_autofree char *identity = stat(path, &file) == 0 ? identity_of(&file) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sharing->lock);

    return identity && g_hash_table_contains(sharing->inputs, identity);
}

gboolean bf_is_input(BfTask *task, const char *path)
{
    return bf_sharing_has_input(sharing_of(task), path);
}

static char *digest_of_inputs(GHashTable *inputs)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GList) stamps = g_list_sort(g_hash_table_get_values(inputs), (GCompareFunc)strcmp);

    for (const GList *stamp = stamps; stamp; stamp = stamp->next)
        g_checksum_update(sum, stamp->data, (gssize)strlen(stamp->data) + 1);
    return g_strdup(g_checksum_get_string(sum));
}

static char *digest_of_graph(const BfGraph *graph)
{
    g_autofree char *json = bf_graph_to_json((BfGraph *)graph), *bytes = bf_restore_bytes(json);
    g_autofree char *text = g_strconcat(bf_version(), "\n", bytes, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* Whether the node changes no sample that a sink stores. A grey range would. */
static gboolean only_labels(const BfNode *node)
{
    const BfValues *values = node->values;

    return g_str_equal(values->plugin->filter.name, "annotate") &&
           !values->items[bf_values_find(node->values, "minimum", NULL)].order &&
           !values->items[bf_values_find(node->values, "maximum", NULL)].order;
}

/* Takes a node with one input out of a graph that is only to be dumped. */
static void bypass(BfGraph *graph, int node)
{
    int feeder = node;

    for (guint i = graph->edges->len; i-- > 0;) {
        if (g_array_index(graph->edges, BfEdge, i).to == node) {
            feeder = g_array_index(graph->edges, BfEdge, i).from;
            g_array_remove_index(graph->edges, i);
        }
    }
    for (guint i = 0; i < graph->edges->len; i++) {
        BfEdge *edge = &g_array_index(graph->edges, BfEdge, i);
        edge->from = edge->from == node ? feeder : edge->from;
        edge->from -= edge->from > node;
        edge->to -= edge->to > node;
    }
    g_ptr_array_remove_index(graph->nodes, node);
}

/* Release 1.0.0 has no labels and tells remove-zingers of no views, and the work that it began has this digest. */
static char *digest_without_labels(const BfGraph *graph)
{
    g_autoptr(BfGraph) copy = bf_graph_copy(graph);

    for (guint i = copy->nodes->len; i-- > 0;) {
        BfNode *node = copy->nodes->pdata[i];
        if (g_str_equal(node->values->plugin->filter.name, "remove-zingers"))
            node->values->items[bf_values_find(node->values, "views", NULL)].order = 0;
        else if (only_labels(node))
            bypass(copy, (int)i);
    }
    return digest_of_graph(copy);
}

/* Sources are described before all else, so the inputs are known by now. */
const BfShare *bf_share(BfTask *task)
{
    BfSharing *sharing = sharing_of(task);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sharing->lock);

    if (!sharing->share.graph) {
        sharing->share.graph = digest_of_graph(sharing->graph);
        sharing->share.unlabelled = digest_without_labels(sharing->graph);
        sharing->share.inputs = digest_of_inputs(sharing->inputs);
    }
    return &sharing->share;
}

void bf_have_stored(BfTask *task, gint64 first, gint64 end)
{
    g_array_append_vals(sharing_of(task)->stored, &(BfStored){task->step->index, first, end}, 1);
}

/* Sinks are flushed in one order everywhere, so whoever completes the last has seen all shares
 * leave the others. */
void bf_set_complete(BfTask *task, gboolean complete)
{
    sharing_of(task)->complete = complete;
}
