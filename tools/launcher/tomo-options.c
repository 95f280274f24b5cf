#include "tomo-options.h"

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

GPtrArray *add_tomo_options(GArray *entries)
{
    for (int i = 0; bf_tomo_option(i); i++) {
        const BfTomoOption *option = bf_tomo_option(i);
        const int flags = (option->argument ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG) |
                          (g_str_equal(option->name, "scan") ? G_OPTION_FLAG_HIDDEN : 0);
        const GOptionEntry entry = {option->name,    0, flags, G_OPTION_ARG_CALLBACK, (void *)on_option, option->help,
                                    option->argument};
        g_array_append_val(entries, entry);
    }
    return given = g_ptr_array_new_with_free_func(g_free);
}

GPtrArray *parse_tomo_options(const Command *command, const GOptionEntry *own, char ***argv, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    g_autoptr(GPtrArray) pairs = add_tomo_options(entries);

    for (; own->long_name; own++)
        g_array_append_val(entries, *own);
    return parse_options(command, &g_array_index(entries, GOptionEntry, 0), TRUE, argv, error) ? g_steal_pointer(&pairs)
                                                                                               : NULL;
}

BfTomo *tomo_with_options(BfRegistry *registry, BfResources *resources, const GPtrArray *pairs, GError **error)
{
    g_autoptr(BfTomo) tomo = bf_tomo_new(registry, resources);

    bf_tomo_on_note(tomo, print_note, NULL);
    bf_tomo_on_warning(tomo, print_warning, NULL);
    bf_tomo_set_runner(tomo, session_execute, NULL);
    bf_tomo_set_probe_runner(tomo, session_probe, NULL);
    bf_tomo_set_agree(tomo, session_agree, NULL);
    for (guint i = 0; i < pairs->len; i += 2)
        if (!bf_tomo_set(tomo, pairs->pdata[i], pairs->pdata[i + 1], error))
            return NULL;
    return g_steal_pointer(&tomo);
}
