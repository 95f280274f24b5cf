/* Reads options from a key file or from an earlier report. */
#include "members.h"
#include "session.h"
#include "settings.h"

#include <sys/stat.h>

/* A report lists numbers for each view. */
enum { LARGEST_FILE = 64 << 20, MOST_LINES = 10000 };

#define GROUP "reconstruct"

typedef struct {
    BfRegistry *registry;
    char *folder; /* of relative paths */
    GPtrArray *pairs;
} Reader;

static const char *switch_value(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);

    if (g_strv_contains((const char *[]){"true", "yes", "on", "1", NULL}, lower))
        return "true";
    return g_strv_contains((const char *[]){"false", "no", "off", "0", NULL}, lower) ? "false" : text;
}

static char *full_value(const Reader *reader, const BfTomoOption *option, const char *text)
{
    if (!option->argument)
        return g_strdup(switch_value(text));
    if (!option_gives_relative_path(option, text))
        return g_strdup(text);
    return g_str_has_prefix(text, "~/") ? g_build_filename(g_get_home_dir(), text + 1, NULL)
                                        : g_build_filename(reader->folder, text, NULL);
}

static gboolean add_option(Reader *reader, const char *name, const char *text, GError **error)
{
    static const char *const of_the_call[] = {"settings", "unset",   "devices",    "memory",    "device-memory",
                                              "scratch",  "threads", "batch-size", "part-size", "share",
                                              "resume",   "sync",    "trace",      "quiet",     "dump",
                                              "watch",    "dry-run", "settle",     "jobs",      NULL};

    if (g_strv_contains(of_the_call, name))
        return tomo_fail(error, BF_ERROR_PIPELINE, "--%s is about one call, so give it on the command line", name);
    const BfTomoOption *option = option_known(name, error);
    g_autofree char *value = option ? full_value(reader, option, text) : NULL;
    if (!option || !option_check_form(option, value, error) || !option_check(option, value, reader->registry, error))
        return FALSE;
    for (guint i = 0; i < reader->pairs->len && !g_str_equal(name, "set"); i += 2)
        if (g_str_equal(reader->pairs->pdata[i], name) && !g_str_equal(reader->pairs->pdata[i + 1], value))
            return tomo_fail(error, BF_ERROR_PIPELINE, "%s is given as both %s and %s; leave one out", name,
                             (char *)reader->pairs->pdata[i + 1], value);
    g_ptr_array_add(reader->pairs, g_strdup(name));
    g_ptr_array_add(reader->pairs, g_steal_pointer(&value));
    return TRUE;
}

/* Several --set stand in one value. */
static gboolean add_options(Reader *reader, const char *name, const char *text, const char *between, GError **error)
{
    g_auto(GStrv) items = g_strsplit_set(text, between, -1);

    if (!g_str_equal(name, "set"))
        return add_option(reader, name, text, error);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) && !add_option(reader, name, *item, error))
            return FALSE;
    return TRUE;
}

/* Without quotes around it, and without a comment after it. */
static char *bare_value(char *text)
{
    char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;

    if (close && strchr("#", close[1 + strspn(close + 1, " \t")])) {
        *close = '\0';
        return text + 1;
    }
    for (char *c = text; *c; c++)
        if (*c == '#' && (c == text || g_ascii_isspace(c[-1])))
            *c = '\0';
    return g_strchomp(text);
}

/* GLib reads each line alone, as it tells neither a line's number nor that a key is repeated. */
static gboolean read_line(Reader *reader, const char *line, GError **error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autofree char *text = g_strconcat("[" GROUP "]\n", line, NULL), *shown = g_utf8_make_valid(line, -1);

    if (*line == ';' || g_regex_match_simple("^\\[ *" GROUP " *\\]\\s*(#|$)", shown, G_REGEX_CASELESS, 0))
        return TRUE;
    if (*line == '[')
        return tomo_fail(error, BF_ERROR_PIPELINE, "the only group is [" GROUP "], not %.60s", shown);
    if (!g_key_file_load_from_data(file, text, -1, G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
        return tomo_fail(error, BF_ERROR_PIPELINE, "'%.60s' is neither NAME = VALUE nor a comment after #", shown);
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, NULL);
    if (!keys[0])
        return TRUE;
    g_autoptr(GError) problem = NULL;
    g_autofree char *name = g_strdelimit(g_ascii_strdown(keys[0] + strspn(keys[0], "-"), -1), "_ ", '-');
    g_autofree char *value = g_key_file_get_string(file, GROUP, keys[0], &problem);
    if (problem)
        return tomo_fail(error, BF_ERROR_PIPELINE, "the value of %s must be UTF-8, with \\\\ for a backslash", name);
    return add_options(reader, name, bare_value(value), ";\n", error);
}

static gboolean read_keys(Reader *reader, GString *text, GError **error)
{
    g_string_replace(text, "\r\n", "\n", 0);
    g_string_replace(text, "\xc2\xa0", " ", 0);
    g_string_replace(text, "\xe2\x88\x92", "-", 0);
    g_auto(GStrv) lines = g_strsplit_set(text->str, "\r\n", MOST_LINES + 2);

    if (g_strv_length(lines) > MOST_LINES + 1)
        return tomo_fail(error, BF_ERROR_PIPELINE, "it exceeds the limit of %d lines", MOST_LINES);
    for (int i = 0; lines[i]; i++) {
        if (!read_line(reader, g_strstrip(lines[i]), error)) {
            g_prefix_error(error, "line %d: ", i + 1);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean read_report(Reader *reader, const char *text, GError **error)
{
    /* To reuse a report must not cost the volume that it describes. */
    static const char *const not_taken[] = {"output", "overwrite", "settings", "unset", NULL};
    g_autoptr(GError) problem = NULL;
    g_autoptr(JsonNode) root = json_from_string(text, &problem);
    JsonObject *report = root ? json_node_get_object(root) : NULL;
    JsonNode *options = report ? json_object_get_member(report, "options") : NULL;

    if (!root)
        return tomo_fail(error, BF_ERROR_PIPELINE, "it is no valid JSON: %s", problem->message);
    if (!options || !JSON_NODE_HOLDS_OBJECT(options))
        return tomo_fail(error, BF_ERROR_PIPELINE, "it has no \"options\", so it is no report.json");
    const char *directory = member_text(report, "working_directory");
    g_free(reader->folder);
    reader->folder = directory ? g_strdup(directory) : g_get_current_dir();
    g_autoptr(GList) names = json_object_get_members(json_node_get_object(options));
    for (GList *name = names; name; name = name->next) {
        const char *value = member_text(json_node_get_object(options), name->data);
        if (g_str_equal(name->data, "scan") && !directory && member_text(report, "scan"))
            value = member_text(report, "scan");
        if (!value)
            return tomo_fail(error, BF_ERROR_PIPELINE, "the value of \"%s\" must be in quotes", (char *)name->data);
        if (!g_strv_contains(not_taken, name->data) && !add_options(reader, name->data, value, "\n", error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_file(Reader *reader, const char *path, GError **error)
{
    g_autoptr(GError) reading = NULL;
    g_autofree char *bytes = NULL;
    struct stat status;
    gsize size;

    if (stat(path, &status) == 0 && (status.st_size > LARGEST_FILE || S_ISCHR(status.st_mode)))
        return tomo_fail(error, BF_ERROR_PIPELINE, "it is no file within the limit of %d MiB", LARGEST_FILE >> 20);
    if (!g_file_get_contents(path, &bytes, &size, &reading))
        return tomo_fail(error, BF_ERROR_PIPELINE, "%s", reading->message);
    if (strlen(bytes) < size)
        return tomo_fail(error, BF_ERROR_PIPELINE, "it is UTF-16 or no text at all; save it as UTF-8");
    g_autoptr(GString) text = g_string_new(bytes + (g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0));
    if (!text->str[strspn(text->str, " \t\r\n")])
        return tomo_fail(error, BF_ERROR_PIPELINE, "it is empty");
    return text->str[strspn(text->str, " \t\r\n")] == '{' ? read_report(reader, text->str, error)
                                                          : read_keys(reader, text, error);
}

GPtrArray *settings_read(const char *path, BfRegistry *registry, GError **error)
{
    g_autofree char *full = g_canonicalize_filename(path, NULL);
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    /* A pipe lies in no folder. */
    Reader reader = {registry,
                     g_file_test(full, G_FILE_TEST_IS_REGULAR) ? g_path_get_dirname(full) : g_get_current_dir(), pairs};
    const gboolean ok = read_file(&reader, path, error);

    g_free(reader.folder);
    if (!ok)
        g_prefix_error(error, "--settings %s: ", path);
    return ok ? g_steal_pointer(&pairs) : NULL;
}
