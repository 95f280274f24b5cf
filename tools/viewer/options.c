/* The options of a request, and the command line and settings file that give the same. */
#include "viewer.h"

/* For a viewer that has no --output, and so writes nothing. */
#define SOME_OUTPUT "slices"
#define GROUP "reconstruct"

/* Numbers and choices. No path is among them, and not --set, which can hold a kernel's text. */
static const char *const tunable[] = {"arc",
                                      "endpoint",
                                      "views",
                                      "skip-views",
                                      "columns",
                                      "auto",
                                      "axis",
                                      "tilt",
                                      "align",
                                      "half-acquisition",
                                      "source-distance",
                                      "laminography",
                                      "center-row",
                                      "counterclockwise",
                                      "pixel-size",
                                      "distance",
                                      "energy",
                                      "no-log",
                                      "flat-average",
                                      "air",
                                      "zingers",
                                      "rings",
                                      "delta-beta",
                                      "bin",
                                      "rows",
                                      "region",
                                      "mask",
                                      "method",
                                      "iterations",
                                      "strength",
                                      "bounds",
                                      "support",
                                      "filter",
                                      "padding",
                                      "format",
                                      "compression",
                                      "ome-zarr-version",
                                      "bits",
                                      "range",
                                      "overwrite",
                                      NULL};

gboolean option_is_tunable(const char *name)
{
    return g_strv_contains(tunable, name);
}

const char *options_find(char **options, const char *name)
{
    for (; *options; options += 2)
        if (g_str_equal(options[0], name))
            return options[1];
    return NULL;
}

static const BfTomoOption *option_named(const char *name)
{
    int index = 0;

    while (!g_str_equal(bf_tomo_option(index)->name, name))
        index++;
    return bf_tomo_option(index);
}

static void add_option(GStrvBuilder *options, const char *name, const char *value)
{
    if (!value || (!option_named(name)->argument && g_str_equal(value, "false")))
        return;
    g_strv_builder_add(options, name);
    g_strv_builder_add(options, value);
}

GStrv options_of(const Request *request, GError **error)
{
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    GHashTableIter each;
    void *key, *value;

    g_hash_table_iter_init(&each, request->query);
    while (g_hash_table_iter_next(&each, &key, &value)) {
        if (!option_is_tunable(key)) {
            refuse(error, "a page cannot set '%s'; give paths and --set to `beamflow view` itself", (char *)key);
            return NULL;
        }
        if (!option_named(key)->argument && !g_strv_contains((const char *[]){"true", "false", NULL}, value)) {
            refuse(error, "--%s is true or false, not '%s'", (char *)key, (char *)value);
            return NULL;
        }
    }
    for (int i = 0; bf_tomo_option(i); i++) {
        const char *name = bf_tomo_option(i)->name;
        add_option(options, name, g_hash_table_lookup(request->query, name));
        for (char **pair = request->viewer->launch.options; *pair && !option_is_tunable(name); pair += 2)
            add_option(options, name, g_str_equal(pair[0], name) ? pair[1] : NULL);
    }
    return g_strv_builder_end(options);
}

BfTomo *options_to_tomo(const Launch *launch, char **options, GError **error)
{
    g_autoptr(BfTomo) tomo = bf_tomo_new(launch->registry, launch->resources);

    if (!options_find(options, "output"))
        bf_tomo_set(tomo, "output", SOME_OUTPUT, NULL);
    for (; *options; options += 2)
        if (!bf_tomo_set(tomo, options[0], options[1], error))
            return NULL;
    return g_steal_pointer(&tomo);
}

/* A page can show only UTF-8, so other bytes are written as bash's escapes. */
static void append_word(GString *line, const char *word)
{
    if (!g_utf8_validate(word, -1, NULL)) {
        g_autofree char *escaped = g_strescape(word, NULL);
        g_autoptr(GString) text = g_string_new(escaped);
        g_string_replace(text, "'", "\\'", 0);
        g_string_append_printf(line, " $'%s'", text->str);
    } else if (g_regex_match_simple("^[A-Za-z0-9_.,:/=+%@-]+\\z", word, 0, 0)) {
        g_string_append_printf(line, " %s", word);
    } else {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append_printf(line, " %s", quoted);
    }
}

char *options_to_command(char **options)
{
    GString *line = g_string_new("beamflow reconstruct");

    for (char **pair = options; *pair; pair += 2) {
        const gboolean is_scan = g_str_equal(pair[0], "scan");
        if (!is_scan || *pair[1] == '-')
            g_string_append_printf(line, " --%s", pair[0]);
        if (option_named(pair[0])->argument)
            append_word(line, pair[1]);
    }
    if (!options_find(options, "output"))
        g_string_append(line, " --output " SOME_OUTPUT);
    return g_string_free(line, FALSE);
}

/* A settings file serves other scans too. It names this one only beside files that belong to it, since that keeps
 * them from the others. */
static gboolean belongs_in_settings(char **options, const char *name)
{
    static const char *const own_files[] = {"flats", "flats-after", "darks", "angles", "shifts"};

    if (!g_strv_contains((const char *[]){"scan", "projections", "sinograms", NULL}, name))
        return !g_str_equal(name, "output") && !g_str_equal(name, "overwrite");
    for (gsize i = 0; i < G_N_ELEMENTS(own_files); i++)
        if (options_find(options, own_files[i]))
            return TRUE;
    return FALSE;
}

/* Paths in the file would count from its own folder. */
static char *settings_value(const char *name, const char *value)
{
    const char *argument = option_named(name)->argument;
    char *end;

    g_ascii_strtod(value, &end);
    return argument && g_strv_contains((const char *[]){"SCAN", "PATH", "FILE", NULL}, argument) &&
                   (*end || !g_str_equal(name, "darks"))
               ? g_canonicalize_filename(value, NULL)
               : g_strdup(value);
}

char *options_to_settings(char **options)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GString) rest = g_string_new(NULL);

    /* The group must be there even if all is as by default. */
    g_key_file_load_from_data(file, "[" GROUP "]", -1, G_KEY_FILE_NONE, NULL);
    for (char **pair = options; *pair; pair += 2) {
        if (!belongs_in_settings(options, pair[0]))
            continue;
        g_autofree char *value = settings_value(pair[0], pair[1]);
        g_autofree char *before = g_key_file_get_string(file, GROUP, pair[0], NULL);
        g_autofree char *all = before ? g_strconcat(before, ";", value, NULL) : g_strdup(value);
        g_autofree char *help = g_strconcat(" ", option_named(pair[0])->help, NULL);
        if (!g_utf8_validate(value, -1, NULL) || strstr(value, " #") ||
            (g_str_equal(pair[0], "set") && strpbrk(value, ";\n"))) {
            g_autofree char *shown = g_strescape(value, NULL);
            g_string_append_printf(rest, "# This file cannot hold --%s %s; give that on the command line.\n", pair[0],
                                   shown);
            continue;
        }
        g_key_file_set_string(file, GROUP, pair[0], all);
        g_key_file_set_comment(file, GROUP, pair[0], help, NULL);
    }
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return g_strconcat("# For beamflow reconstruct, batch or view: --settings FILE\n", rest->str, text, NULL);
}
