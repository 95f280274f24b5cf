/* What a later call needs to know to skip a scan, or to resume it. */
#include "batch.h"
#include "scan/series.h"

#include <sys/stat.h>

#define RECORD "batch.json"

/* Takes over the text. */
static void add_text(GChecksum *sum, char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
    g_free(text);
}

/* The file may be followed by :/NAME. */
static void add_stamp(GChecksum *sum, const char *path)
{
    g_autofree char *file = g_strdup(path);
    struct stat status = {0};

    if (stat(file, &status) != 0 && strstr(file, ":/")) {
        *g_strrstr(file, ":/") = '\0';
        stat(file, &status);
    }
    if (S_ISREG(status.st_mode))
        add_text(sum, g_strdup_printf("%ld %ld.%09ld", (long)status.st_size, (long)status.st_mtim.tv_sec,
                                      status.st_mtim.tv_nsec));
}

static void add_options(GChecksum *sum, const Options *options)
{
    static const char *const idle[] = {"output", "settings", "unset", NULL};

    for (int i = 0; bf_tomo_option(i); i++) {
        const BfTomoOption *option = bf_tomo_option(i);
        const char *text = option_text(options, option->name);
        if (!text || g_strv_contains(idle, option->name) || g_str_equal(option->name, "overwrite") ||
            (!option->argument && g_str_equal(text, "false")))
            continue;
        add_text(sum, g_strdup(option->name));
        const gboolean is_path = option_is_path(option) && names_something(text);
        add_text(sum, is_path ? g_canonicalize_filename(text, NULL) : g_strdup(text));
        if (is_path)
            add_stamp(sum, text);
    }
    for (guint i = 0; i < options->given->settings->len; i++)
        add_text(sum, g_strdup(options->given->settings->pdata[i]));
}

static void find_linked(BfRun *run, const char *folder, int depth, GPtrArray *linked)
{
    g_autoptr(GPtrArray) names = folder_names(folder);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (is_scan_file(path) && bf_run_is_input(run, path))
            g_ptr_array_add(linked, g_steal_pointer(&path));
        else if (depth > 0 && !is_scan_file(path) && !is_image_file(path))
            find_linked(run, path, depth - 1, linked);
    }
}

char *record_digest(const Work *work, GPtrArray *linked, GError **error)
{
    const Scan *scan = &work->scan;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    Chain chain = chain_begin(work->session);

    for (Role role = 0; role < ROLES; role++) {
        if (scan->frames[role].count) {
            chain_read(&chain, &scan->frames[role], role_names[role], NULL, NULL);
            chain_add(&chain, "null", NULL);
        }
    }
    g_autoptr(BfGraph) graph = chain_finish(&chain, error);
    g_autoptr(BfRun) run = graph ? session_new_run(work->session, graph) : NULL;
    if (!run || !bf_run_plan(run, error))
        return NULL;
    add_text(sum, bf_run_digest(run));
    add_options(sum, &work->options);
    g_checksum_update(sum, (const guchar *)scan->angles->data, (gssize)(sizeof(double) * scan->angles->len));
    if (linked && strstr(scan->frames[scan_main_role(scan)].path, ":/")) {
        g_autofree char *file = g_strdup(scan->frames[scan_main_role(scan)].path);
        *g_strrstr(file, ":/") = '\0';
        g_autofree char *folder = g_path_get_dirname(file);
        find_linked(run, folder, 1, linked);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static gboolean is_result(const char *name)
{
    return g_str_has_prefix(name, "slice_") || g_str_has_prefix(name, "volume") || g_str_has_prefix(name, "report.") ||
           strstr(name, "-trials.") || g_str_equal(name, "thumbnail.png");
}

/* Names and sizes, so that a copy of the folder is as good. */
static void add_results(GChecksum *sum, const char *folder, gboolean all)
{
    g_autoptr(GPtrArray) names = folder_names(folder);

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
        struct stat status;
        if (!(all || is_result(name)) || lstat(path, &status) != 0)
            continue;
        add_text(sum, g_strdup_printf("%s %ld", name, S_ISDIR(status.st_mode) ? 0 : (long)status.st_size));
        if (S_ISDIR(status.st_mode))
            add_results(sum, path, !g_str_has_prefix(name, "volume_"));
        else if (g_str_equal(name, "report.json") && g_file_get_contents(path, &text, NULL, NULL))
            add_text(sum, g_steal_pointer(&text));
    }
}

static char *digest_of_results(const char *folder)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

    add_results(sum, folder, FALSE);
    return g_strdup(g_checksum_get_string(sum));
}

Standing record_standing(const char *folder, const char *scan, const char *digest)
{
    g_autoptr(JsonObject) record = object_load(folder, RECORD);
    g_autofree char *own = g_utf8_make_valid(scan, -1);
    const char *other = member_text(record, "scan");

    if (g_strcmp0(member_text(record, "work"), digest) != 0)
        return other && !g_str_equal(other, own) ? OF_ANOTHER_SCAN : UNRELATED;
    g_autofree char *results = digest_of_results(folder);
    return g_strcmp0(member_text(record, "results"), results) == 0 ? COMPLETE : BEGUN;
}

gboolean record_save(const char *folder, const char *scan, const char *digest, gboolean is_complete, GError **error)
{
    g_autoptr(JsonObject) record = json_object_new();
    g_autofree char *results = is_complete ? digest_of_results(folder) : NULL;

    member_set_text(record, "scan", scan);
    member_set_text(record, "work", digest);
    member_set_text(record, "results", results);
    return object_save(record, folder, RECORD, error);
}
