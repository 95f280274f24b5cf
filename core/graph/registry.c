#include "registry.h"

#include "host.h"
#include "text.h"
#include "ufo.h"

#include <gmodule.h>

struct BfRegistry {
    gatomicrefcount refs;
    GHashTable *plugins;
    GPtrArray *problems;
};

static void free_plugin(void *data)
{
    BfPlugin *plugin = data;
    g_free((void *)plugin->filter.properties);
    g_free((void *)plugin->filter.results);
    g_free(plugin->folder);
    g_free(plugin);
}

/* Copies a table whose rows begin with a name into rows of our size. What they lack stays zero. */
static void *widen_table(const void *table, gsize their_size, gsize our_size, int *count)
{
    const char *rows = table;

    for (*count = 0; rows && *(const char *const *)(rows + *count * their_size);)
        ++*count;
    char *copy = g_malloc0_n(*count + 1, our_size);
    for (int i = 0; i < *count; i++)
        memcpy(copy + i * our_size, rows + i * their_size, MIN(their_size, our_size));
    return copy;
}

static const char *fault_of(const BfFilter *filter)
{
    if (!filter->name || !*filter->name)
        return "it has no name";
    if ((unsigned)filter->kind > BF_SINK)
        return "its kind is unknown";
    if (filter->inputs < 0 ||
        filter->inputs > (filter->kind == BF_SOURCE ? 0
                          : filter->kind == BF_SINK ? 1
                                                    : 64) ||
        (filter->kind >= BF_SOURCE && (filter->flags & BF_INPUTS_VARY)))
        return "its number of inputs is impossible";
    if (filter->kind == BF_SOURCE && !filter->describe)
        return "a source needs `describe`";
    if (filter->kind >= BF_STREAM && !filter->process)
        return "it needs `process`";
    for (const BfProperty *property = filter->properties; property->name; property++)
        if (property->type < BF_TYPE_BOOL || property->type > BF_TYPE_POINTER ||
            (property->type == BF_TYPE_ENUM && !property->choices))
            return "a property has no valid type, or the table does not end with {0}";
    return NULL;
}

static gboolean add_filter(BfRegistry *registry, const BfModule *module, const BfFilter *theirs, const char *folder,
                           GError **error)
{
    BfPlugin *plugin = g_new0(BfPlugin, 1);
    BfFilter *filter = &plugin->filter;

    memcpy(filter, theirs, MIN(module->filter_size, sizeof *filter));
    filter->properties =
        widen_table(filter->properties, module->property_size, sizeof(BfProperty), &plugin->n_properties);
    filter->results = widen_table(filter->results, module->result_size, sizeof(BfResult), &plugin->n_results);
    if (filter->inputs == 0 && filter->kind != BF_SOURCE)
        filter->inputs = 1;
    plugin->folder = g_strdup(folder);

    const char *fault = fault_of(filter);
    const gboolean taken = !fault && g_hash_table_contains(registry->plugins, filter->name);
    if (!fault && !taken) {
        g_hash_table_insert(registry->plugins, (char *)filter->name, plugin);
        return TRUE;
    }
    /* Among modules, an earlier folder overrides a later one on purpose. */
    if (taken && !folder)
        fault = "the name is taken";
    if (fault)
        bf_set_error(error, BF_ERROR_PIPELINE, "filter '%s': %s", filter->name ? filter->name : "", fault);
    free_plugin(plugin);
    return !fault;
}

/* Adds every sound filter, and reports the first that is not. */
static gboolean add_module(BfRegistry *registry, const BfModule *module, const char *folder, GError **error)
{
    gboolean ok = TRUE;

    if (module->api > BF_PLUGIN_API)
        return bf_set_error(error, BF_ERROR_PIPELINE, "it needs plugin API %d, and Beamflow %s has %d", module->api,
                            bf_version(), BF_PLUGIN_API);
    if (module->api < 1)
        return bf_set_error(error, BF_ERROR_PIPELINE, "its plugin API version, %d, is invalid", module->api);
    for (const BfFilter *const *filter = module->filters; filter < module->filters_end; filter++)
        ok &= add_filter(registry, module, *filter, folder, ok ? error : NULL);
    return ok;
}

gboolean bf_registry_add_module(BfRegistry *registry, const BfModule *module, GError **error)
{
    return add_module(registry, module, NULL, error);
}

static gboolean load_module(BfRegistry *registry, const char *folder, const char *path, GError **error)
{
    GModule *library = g_module_open(path, G_MODULE_BIND_LOCAL);
    void *module = NULL;

    if (!library)
        return bf_set_error(error, BF_ERROR_FAILED, "%s", g_module_error());
    if (!g_module_symbol(library, "bf_module", &module)) {
        g_module_close(library);
        return bf_set_error(error, BF_ERROR_FAILED, "it defines no filter with BF_FILTER");
    }
    g_module_make_resident(library);
    return add_module(registry, module, folder, error);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void load_folder(BfRegistry *registry, const char *given)
{
    g_autofree char *folder = g_canonicalize_filename(given, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".so"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_name);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;
        if (!load_module(registry, folder, paths->pdata[i], &error))
            g_ptr_array_add(registry->problems,
                            g_strdup_printf("module %s: %s", (char *)paths->pdata[i], error->message));
    }
}

BfRegistry *bf_registry_load(const BfModule *builtin)
{
    g_autoptr(GPtrArray) folders = bf_search_path("BEAMFLOW_PLUGIN_PATH", "plugins");
    BfRegistry *registry = g_new0(BfRegistry, 1);

    g_atomic_ref_count_init(&registry->refs);
    registry->plugins = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_plugin);
    registry->problems = g_ptr_array_new_with_free_func(g_free);
    add_module(registry, builtin, NULL, NULL);
    for (guint i = 0; i < folders->len; i++)
        load_folder(registry, folders->pdata[i]);
    g_ptr_array_add(registry->problems, NULL);
    return registry;
}

BfRegistry *bf_registry_ref(BfRegistry *registry)
{
    g_atomic_ref_count_inc(&registry->refs);
    return registry;
}

void bf_registry_unref(BfRegistry *registry)
{
    if (!g_atomic_ref_count_dec(&registry->refs))
        return;
    g_hash_table_unref(registry->plugins);
    g_ptr_array_unref(registry->problems);
    g_free(registry);
}

const char *const *bf_registry_problems(BfRegistry *registry)
{
    return (const char *const *)registry->problems->pdata;
}

GPtrArray *bf_registry_names(BfRegistry *registry)
{
    GPtrArray *names = g_ptr_array_new();
    GHashTableIter iter;
    void *name;

    for (g_hash_table_iter_init(&iter, registry->plugins); g_hash_table_iter_next(&iter, &name, NULL);)
        g_ptr_array_add(names, name);
    g_ptr_array_sort(names, by_name);
    return names;
}

const BfPlugin *bf_registry_find(BfRegistry *registry, const char *name, GError **error)
{
    const BfPlugin *plugin = g_hash_table_lookup(registry->plugins, name);

    if (!plugin && bf_ufo_is_not_provided(name)) {
        bf_set_error(error, BF_ERROR_PIPELINE, "UFO's task '%s' is not provided by Beamflow", name);
    } else if (!plugin && g_str_has_prefix(name, "zmq-") && !g_hash_table_contains(registry->plugins, "zmq-pub")) {
        bf_set_error(error, BF_ERROR_PIPELINE, "there is no filter '%s': this Beamflow was built without ZeroMQ", name);
    } else if (!plugin) {
        g_autoptr(GPtrArray) names = bf_registry_names(registry);
        g_autofree char *hint = bf_suggest(name, names);
        bf_set_error(error, BF_ERROR_PIPELINE, "there is no filter '%s'%s", name, hint);
    }
    return plugin;
}
