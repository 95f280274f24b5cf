#include "session.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>

/* The file that load_graph() has read. */
static struct stat pipeline_file;

gboolean usage_error(GError **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(BF_ERROR, BF_ERROR_PIPELINE, format, args));
    va_end(args);
    return FALSE;
}

/* GLib keeps the last value in silence. */
static void warn_of_repeats(const GOptionEntry *entries, char **argv)
{
    for (; entries->long_name; entries++) {
        g_autofree char *option = g_strconcat("--", entries->long_name, NULL), *joined = g_strconcat(option, "=", NULL);
        const char *before = NULL;
        for (char **word = argv; *word && entries->arg != G_OPTION_ARG_NONE; word++) {
            const char *value = g_str_equal(*word, option)        ? word[1]
                                : g_str_has_prefix(*word, joined) ? *word + strlen(joined)
                                                                  : NULL;
            if (value && before && !g_str_equal(value, before))
                fprintf(stderr,
                        "beamflow: warning: %s is given as both %s and %s, and the last counts; leave one out\n",
                        option, before, value);
            before = value ? value : before;
        }
    }
}

gboolean parse_options(const Command *command, const GOptionEntry *entries, gboolean common, char ***argv,
                       GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autofree char *name =
        g_strconcat(g_str_has_prefix(command->name, "ufo-") ? "" : "beamflow ", command->name, NULL);
    g_autofree char *example = g_strconcat("Example:\n  ", command->example, "\n", NULL);

    g_set_prgname(name);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_add_main_entries(context, entries, NULL);
    if (common)
        g_option_context_add_main_entries(context, common_options, NULL);
    /* GLib would take the word after a bare --trace for its file, and overwrite the pipeline. */
    for (char **word = *argv; *word; word++) {
        if (g_str_equal(*word, "--trace")) {
            g_free(*word);
            *word = g_strdup("--trace=");
        }
    }
    if (common)
        warn_of_repeats(common_options, *argv);
    return g_option_context_parse_strv(context, argv, error);
}

BfRegistry *load_registry(void)
{
    BfRegistry *registry = bf_registry_new();
    for (const char *const *problem = bf_registry_problems(registry); *problem; problem++)
        fprintf(stderr, "beamflow: warning: %s\n", *problem);
    return registry;
}

/* An EDF header begins with a brace too. */
static gboolean holds_json(const char *path)
{
    FILE *file = fopen(path, "re");
    char quote = 0;
    const gboolean found = file && fscanf(file, " { %c", &quote) == 1 && quote == '"';

    if (file)
        fclose(file);
    return found;
}

/* A dump opens no input, and a run only those that it needs, so the file itself must tell what it is. */
gboolean check_replaceable(const char *option, const char *path, GError **error)
{
    struct stat old;

    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode) || old.st_size == 0)
        return TRUE;
    if (old.st_dev == pipeline_file.st_dev && old.st_ino == pipeline_file.st_ino)
        return usage_error(error, "%s %s would replace the pipeline, which is an input of this run", option, path);
    return g_str_has_suffix(path, ".json") || holds_json(path) ||
           usage_error(error, "%s %s would replace a file that is no JSON and may be an input; give another name",
                       option, path);
}

gboolean dump_graph(BfGraph *graph, const char *path, GError **error)
{
    g_autofree char *json = bf_graph_to_json(graph), *text = g_strconcat(json, "\n", NULL);

    /* Saving replaces the name, which must not happen to the likes of /dev/stdout. */
    if (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"))
        return fputs(text, stdout) >= 0;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return usage_error(error, "--dump %s: that is no regular file; - means standard output", path);
    return check_replaceable("--dump", path, error) && g_file_set_contents(path, text, -1, error);
}

/* Node names may hold dots, property names never do. */
static gboolean apply_setting(BfGraph *graph, const char *setting, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(setting, "=", 2);
    char *dot = halves[0] && halves[1] ? strrchr(halves[0], '.') : NULL;

    if (!dot)
        return usage_error(error, "--set %s must have the form NODE.PROPERTY=VALUE", setting);
    *dot = '\0';
    BfNode *node = bf_graph_find(graph, halves[0], error);
    return node && bf_node_set(node, dot + 1, halves[1], error);
}

BfGraph *load_graph(BfRegistry *registry, const char *path, char **settings, GError **error)
{
    g_autoptr(BfGraph) graph = bf_graph_load(registry, path, error);

    stat(path, &pipeline_file);
    for (; graph && settings && *settings; settings++)
        if (!apply_setting(graph, *settings, error))
            return NULL;
    return g_steal_pointer(&graph);
}

char *library_folder(void)
{
    Dl_info library;

    /* The version's text lies in the library itself. */
    dladdr(bf_version(), &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname);
    return realpath(folder, NULL);
}
