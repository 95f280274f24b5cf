#include "launcher.h"

#include <errno.h>
#include <glib/gstdio.h>

/* The files of data/template, which the build turns into pairs of name and text. Ends with NULL. */
extern const char *const template_files[];

/* The name becomes a folder, a target of make, a C string and a word of a pipeline. */
static gboolean is_safe(const char *name)
{
    return g_regex_match_simple("^[A-Za-z][A-Za-z0-9_-]{0,63}\\z", name, 0, 0);
}

/* Our libraries' folder as a shell word in a makefile. */
static char *folder_for_make(void)
{
    g_autofree char *folder = library_folder(), *quoted = g_shell_quote(folder);
    GString *text = g_string_new(quoted);

    g_string_replace(text, "$", "$$", 0);
    g_string_replace(text, "#", "\\#", 0);
    return g_string_free(text, FALSE);
}

static gboolean write_files(const char *name, GError **error)
{
    g_autofree char *folder = folder_for_make();

    for (const char *const *file = template_files; *file; file += 2) {
        /* Plugins that share a folder must not share a kernel's name. */
        g_autofree char *path = g_str_has_suffix(file[0], ".cl") ? g_strdup_printf("%s/%s.cl", name, name)
                                                                 : g_build_filename(name, file[0], NULL);
        g_autoptr(GString) text = g_string_new(file[1]);

        g_string_replace(text, "@NAME@", name, 0);
        g_string_replace(text, "@LIBDIR@", folder, 0);
        if (!g_file_set_contents(path, text->str, -1, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean new_plugin(char ***argv, GError **error)
{
    const GOptionEntry entries[] = {{0}};

    if (!parse_options(&new_plugin_command, entries, FALSE, argv, error))
        return FALSE;
    if (g_strv_length(*argv) != 2)
        return usage_error(error, "new-plugin takes one name");
    const char *name = (*argv)[1];
    if (!is_safe(name))
        return usage_error(error, "'%s' cannot name a filter: use a letter, then up to 63 letters, digits, - and _",
                           name);
    if (g_mkdir(name, 0777) != 0) {
        const int cause = errno;
        g_set_error(error, BF_ERROR, cause == EEXIST ? BF_ERROR_PIPELINE : BF_ERROR_OUTPUT,
                    "cannot make the folder %s: %s", name, g_strerror(cause));
        return FALSE;
    }
    if (!write_files(name, error))
        return FALSE;

    g_autoptr(BfRegistry) registry = load_registry();
    g_autofree char *namesake = bf_registry_to_json(registry, name, NULL);
    if (namesake)
        fprintf(stderr, "beamflow: warning: on BEAMFLOW_PLUGIN_PATH, this filter will hide the existing '%s'\n", name);
    printf("Wrote %s/. Build, test and use the filter with:\n"
           "  cd %s && make && make check\n"
           "  BEAMFLOW_PLUGIN_PATH=$PWD beamflow launch dummy-data width=64 height=64 ! %s ! null\n",
           name, name, name);
    return TRUE;
}

const Command new_plugin_command = {"new-plugin", "NAME", "Write a folder with a filter, its kernel, test and Makefile",
                                    "beamflow new-plugin my-filter", new_plugin};
