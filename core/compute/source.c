#include "source.h"

#include "host.h"
#include "text.h"

enum { LONGEST_SOURCE = 16 << 20 };

typedef struct {
    GString *text;
    GPtrArray *folders; /* from -I */
    GPtrArray *open;    /* the files being pasted, against cycles */
} Expansion;

static char *find_in(const char *folder, const char *file)
{
    char *path = g_canonicalize_filename(file, NULL);
    if (!g_path_is_absolute(file)) {
        g_autofree char *joined = g_build_filename(folder, file, NULL);
        g_free(path);
        path = g_canonicalize_filename(joined, NULL);
    }
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&path, g_free);
    return path;
}

char *bf_source_find(const char *file, const char *folder)
{
    g_autoptr(GPtrArray) folders = bf_search_path("BEAMFLOW_KERNEL_PATH", "kernels");
    char *path = folder ? find_in(folder, file) : NULL;
    const char *ufo_path = g_getenv("UFO_KERNEL_PATH");
    g_auto(GStrv) ufo_folders = g_strsplit(ufo_path ? ufo_path : "", ":", -1);

    for (guint i = 0; !path && i < folders->len; i++)
        path = find_in(folders->pdata[i], file);
    for (char **ufo_folder = ufo_folders; !path && *ufo_folder; ufo_folder++)
        path = **ufo_folder ? find_in(*ufo_folder, file) : NULL;
    return path;
}

/* The file that the line includes, or NULL. */
static char *included_by(const char *line)
{
    line += strspn(line, " \t");
    if (*line++ != '#')
        return NULL;
    line += strspn(line, " \t");
    if (!g_str_has_prefix(line, "include"))
        return NULL;
    line += strlen("include");
    line += strspn(line, " \t");
    return *line == '"' || *line == '<' ? g_strndup(line + 1, strcspn(line + 1, "\">")) : NULL;
}

static gboolean ends_in_comment(const char *line, gboolean inside)
{
    for (const char *c = line; *c && (inside || !g_str_has_prefix(c, "//")); c++) {
        if (c[0] == (inside ? '*' : '/') && c[1] == (inside ? '/' : '*')) {
            inside = !inside;
            c++;
        }
    }
    return inside;
}

static char *find_include(const Expansion *expansion, const char *name, const char *folder)
{
    char *path = folder ? find_in(folder, name) : NULL;
    for (guint i = 0; !path && i < expansion->folders->len; i++)
        path = find_in(expansion->folders->pdata[i], name);
    return path ? path : bf_source_find(name, NULL);
}

static gboolean paste(Expansion *expansion, const char *source, const char *label, const char *folder, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(g_str_has_prefix(source, "\xef\xbb\xbf") ? source + 3 : source, "\n", -1);
    g_autofree char *quoted = bf_quote(label);
    gboolean in_comment = FALSE;

    g_string_append_printf(expansion->text, "#line 1 %s\n", quoted);
    for (int i = 0; lines[i]; i++) {
        g_autofree char *name = in_comment ? NULL : included_by(lines[i]);
        g_autofree char *path = name ? find_include(expansion, name, folder) : NULL;
        g_autofree char *included = NULL;

        in_comment = ends_in_comment(lines[i], in_comment);
        if (expansion->text->len + strlen(lines[i]) > LONGEST_SOURCE)
            return bf_set_error(error, BF_ERROR_PIPELINE, "%s: the source exceeds 16 MiB with its includes", label);
        /* A missing file is for the compiler to report: the line may be switched off. */
        if (!path) {
            g_string_append_printf(expansion->text, "%s\n", lines[i]);
            continue;
        }
        if (!g_ptr_array_find_with_equal_func(expansion->open, path, g_str_equal, NULL)) {
            g_autofree char *its_folder = g_path_get_dirname(path);
            g_ptr_array_add(expansion->open, path);
            if (!g_file_get_contents(path, &included, NULL, error) ||
                !paste(expansion, included, name, its_folder, error))
                return FALSE;
            g_ptr_array_remove(expansion->open, path);
        }
        g_string_append_printf(expansion->text, "#line %d %s\n%s", i + 2, quoted, in_comment ? "/*" : "");
    }
    return TRUE;
}

char *bf_source_expand(const char *source, const char *label, const char *folder, const char *options, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_auto(GStrv) words = NULL;
    Expansion expansion = {text, folders, open};

    if (options && g_shell_parse_argv(options, NULL, &words, NULL))
        for (char **word = words; *word; word++)
            if (g_str_has_prefix(*word, "-I") && ((*word)[2] || word[1]))
                g_ptr_array_add(folders, (*word)[2] ? *word + 2 : word[1]);
    return paste(&expansion, source, label, folder, error) ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}
