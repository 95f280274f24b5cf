#include "session.h"

#include <beamflow-tomo.h>
#include <stdio.h>

/* The library's options as they came: a name, then its value. */
static GPtrArray *given;

static gboolean on_option(const char *option, const char *value, void *unused G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(given, g_strdup(option + strlen("--")));
    g_ptr_array_add(given, g_strdup(value ? value : "true"));
    return TRUE;
}

static void print_note(const char *note, void *unused G_GNUC_UNUSED)
{
    if (!session_is_quiet())
        puts(note);
    fflush(stdout);
}

static void print_warning(const char *message, void *unused G_GNUC_UNUSED)
{
    if (session_is_first())
        fprintf(stderr, "beamflow: warning: %s\n", message);
}

static gboolean parse(char ***argv, char **dump, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    const GOptionEntry own = {"dump",     0, 0, G_OPTION_ARG_FILENAME, dump, "Probe the scan, write the graph and stop",
                              "FILE.json"};

    for (int i = 0; bf_tomo_option(i); i++) {
        const BfTomoOption *option = bf_tomo_option(i);
        const int flags = (option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG) |
                          (g_str_equal(option->name, "scan") ? G_OPTION_FLAG_HIDDEN : 0);
        const GOptionEntry entry = {option->name,    0, flags, G_OPTION_ARG_CALLBACK, (void *)on_option, option->help,
                                    option->argument};
        g_array_append_val(entries, entry);
    }
    g_array_append_val(entries, own);
    return parse_options(&reconstruct_command, &g_array_index(entries, GOptionEntry, 0), TRUE, argv, error);
}

static gboolean reconstruct(char ***argv, GError **error)
{
    const gint64 began = g_get_monotonic_time();
    g_autofree char *dump = NULL;
    g_autoptr(GPtrArray) pairs = given = g_ptr_array_new_with_free_func(g_free);

    if (!parse(argv, &dump, error))
        return FALSE;
    if (g_strv_length(*argv) > 2)
        return usage_error(error, "reconstruct takes one scan, but '%s' follows it; put a pattern in quotes",
                           (*argv)[2]);
    g_autoptr(BfResources) resources = session_resources();
    bf_resources_warm_up(resources);
    g_autoptr(BfRegistry) registry = load_registry();
    g_autoptr(BfTomo) tomo = bf_tomo_new(registry, resources);

    bf_tomo_on_note(tomo, print_note, NULL);
    bf_tomo_on_warning(tomo, print_warning, NULL);
    bf_tomo_set_runner(tomo, session_execute, NULL);
    bf_tomo_set_probe_runner(tomo, session_probe, NULL);
    bf_tomo_set_agree(tomo, session_agree, NULL);
    if ((*argv)[1] && !bf_tomo_set(tomo, "scan", (*argv)[1], error))
        return FALSE;
    for (guint i = 0; i < pairs->len; i += 2)
        if (!bf_tomo_set(tomo, pairs->pdata[i], pairs->pdata[i + 1], error))
            return FALSE;
    if (dump) {
        g_autoptr(BfGraph) graph = bf_tomo_graph(tomo, error);
        return graph && (!session_is_first() || dump_graph(graph, dump, error));
    }
    if (!bf_tomo_reconstruct(tomo, error))
        return FALSE;
    if (!session_is_quiet())
        printf("Finished in %.2f s\n", (double)(g_get_monotonic_time() - began) / G_USEC_PER_SEC);
    return TRUE;
}

const Command reconstruct_command = {"reconstruct", "[SCAN] --output DIR", "Reconstruct slices from a tomography scan",
                                     "beamflow reconstruct scan --output slices", reconstruct};
