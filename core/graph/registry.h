/* The filters that are known by name. */
#pragma once

#include <beamflow-plugin.h>

typedef struct {
    BfFilter filter; /* in this release's layout, whatever the module was compiled with */
    char *folder;    /* of its module, or NULL */
    int n_properties;
    int n_results;
} BfPlugin;

static inline gboolean bf_filter_uses_device(const BfFilter *filter)
{
    return filter->kind == BF_PIXEL || (filter->kind <= BF_STREAM && !(filter->flags & (BF_ON_HOST | BF_ANYWHERE)));
}

BfRegistry *bf_registry_ref(BfRegistry *registry);
const BfPlugin *bf_registry_find(BfRegistry *registry, const char *name, GError **error);
/* Sorted; the names are borrowed. */
GPtrArray *bf_registry_names(BfRegistry *registry);

/* The filters of `builtin`, then those of the modules on the plugin path. */
BfRegistry *bf_registry_load(const BfModule *builtin);
