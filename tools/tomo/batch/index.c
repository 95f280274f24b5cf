/* Each process writes the whole index under a lock: the rows that it finds there, and over them its own. */
#include "batch.h"
#include "common/names.h"
#include "report/overview.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INDEX_FORMAT = 1, NEIGHBOURS = 4 };

struct Index {
    char *folder;
    GHashTable *own, *others; /* rows by their url. An own row may be NULL, to remove the scan */
    struct stat written;
    gboolean has_news;
    gint64 next_save;
};

static void unref_row(void *row)
{
    if (row)
        json_object_unref(row);
}

static void take_row(GHashTable *rows, JsonObject *row)
{
    g_hash_table_insert(rows, g_strdup(member_text(row, "url")), row);
}

static gboolean has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A row of which neither the scan nor the result is left has no use. */
static void load(Index *index, JsonObject *saved)
{
    for (guint i = 0; i < member_length(saved, "scans"); i++) {
        JsonObject *row = member_object_at(saved, "scans", i);
        const char *url = member_text(row, "url"), *scan = member_text(row, "scan");
        g_autofree char *name = url ? g_uri_unescape_string(url, NULL) : NULL;
        if (name && scan && member_text(row, "name") &&
            (g_hash_table_contains(index->others, url) || has_file(index->folder, name) || names_something(scan)))
            take_row(index->others, json_object_ref(row));
    }
}

Index *index_open(const char *folder, gboolean overwrite, GError **error)
{
    g_autoptr(JsonObject) saved = object_load(folder, "index.json");
    const gboolean is_ours = has_file(folder, ".index.lock") || (saved && json_object_has_member(saved, "scans"));

    if (!is_ours && !overwrite && (has_file(folder, "index.json") || has_file(folder, "index.html"))) {
        tomo_fail(error, BF_ERROR_OUTPUT,
                  "%s has an index that is not of a batch; give another --output, or --overwrite", folder);
        return NULL;
    }
    Index *index = g_new(Index, 1);
    *index = (Index){g_strdup(folder), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unref_row),
                     .others = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unref_row)};
    return index;
}

void index_free(Index *index)
{
    g_hash_table_unref(index->own);
    g_hash_table_unref(index->others);
    g_free(index->folder);
    g_free(index);
}

void index_put(Index *index, JsonObject *row, gboolean yields)
{
    index->has_news = TRUE;
    if (yields && g_hash_table_contains(index->others, member_text(row, "url")))
        json_object_unref(row);
    else
        take_row(yields ? index->others : index->own, row);
}

void index_remove(Index *index, const char *name)
{
    g_hash_table_insert(index->own, g_uri_escape_string(name, "/", FALSE), NULL);
    index->has_news = TRUE;
}

static int by_name(const void *a, const void *b)
{
    return compare_naturally(member_text(*(JsonObject *const *)a, "name"),
                             member_text(*(JsonObject *const *)b, "name"));
}

/* One that agrees with under half of its neighbours. After the stage was aligned anew, each agrees with one side. */
static double jump_of(JsonObject *const *rows, guint count, guint place)
{
    const guint others = MIN(count - 1, NEIGHBOURS),
                first = MIN(MAX(place, others / 2) - others / 2, count - 1 - others);
    const double axis = member_number(rows[place], "axis");
    double axes[NEIGHBOURS];
    guint agreeing = 0;

    for (guint i = 0; i < others; i++) {
        JsonObject *other = rows[first + i + (first + i >= place)];
        const double doubt = hypot(given_or(member_number(rows[place], "axis_uncertainty"), 0),
                                   given_or(member_number(other, "axis_uncertainty"), 0));
        axes[i] = member_number(other, "axis");
        agreeing += fabs(axes[i] - axis) <= CLAMP(3 * doubt, 1.5, 3);
    }
    return agreeing < others / 2 ? axis - quantile(axes, others, 0.5) : NAN;
}

/* Neighbours are the nearest rows with as many columns. */
static void mark_jumps(const GPtrArray *rows)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter iter;
    GPtrArray *group;

    for (guint i = 0; i < rows->len; i++) {
        void *key = GINT_TO_POINTER((int)CLAMP(given_or(member_number(rows->pdata[i], "columns"), 0), 0, G_MAXINT));
        if (isnan(member_number(rows->pdata[i], "axis")))
            continue;
        if (!g_hash_table_contains(groups, key))
            g_hash_table_insert(groups, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, key), rows->pdata[i]);
    }
    for (g_hash_table_iter_init(&iter, groups); g_hash_table_iter_next(&iter, NULL, (void **)&group);)
        for (guint i = 0; i < group->len; i++)
            member_set_number(group->pdata[i], "axis_jump",
                              round(100 * jump_of((JsonObject **)group->pdata, group->len, i)) / 100);
}

static GPtrArray *all_rows(const Index *index)
{
    GPtrArray *rows = g_ptr_array_new();
    GHashTableIter iter;
    void *url, *row;

    for (g_hash_table_iter_init(&iter, index->own); g_hash_table_iter_next(&iter, NULL, &row);)
        if (row)
            g_ptr_array_add(rows, row);
    for (g_hash_table_iter_init(&iter, index->others); g_hash_table_iter_next(&iter, &url, &row);)
        if (!g_hash_table_contains(index->own, url))
            g_ptr_array_add(rows, row);
    g_ptr_array_sort(rows, by_name);
    return rows;
}

static gboolean write_files(Index *index, gboolean is_live, GError **error)
{
    g_autofree char *path = g_build_filename(index->folder, "index.json", NULL),
                    *title = g_path_get_basename(index->folder);
    g_autoptr(JsonObject) all = json_object_new();
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%FT%T%:z");
    struct stat there = {0};

    if (stat(path, &there) == 0 && (there.st_ino != index->written.st_ino || there.st_size != index->written.st_size ||
                                    memcmp(&there.st_mtim, &index->written.st_mtim, sizeof there.st_mtim) != 0)) {
        g_autoptr(JsonObject) saved = object_load(index->folder, "index.json");
        load(index, saved);
    }
    g_autoptr(GPtrArray) rows = all_rows(index);
    mark_jumps(rows);
    json_object_set_int_member(all, "format", INDEX_FORMAT);
    member_set_text(all, "version", bf_version());
    member_set_text(all, "date", date);
    json_object_set_array_member(all, "scans", json_array_new());
    for (guint i = 0; i < rows->len; i++) {
        member_add_object(all, "scans", json_object_ref(rows->pdata[i]));
        is_live |= g_strcmp0(member_text(rows->pdata[i], "state"), "running") == 0;
    }
    g_autoptr(GString) page = overview_page(title, "Scan", rows, is_live);
    return output_save(&(Output){.folder = index->folder}, "index.html", page->str, page->len, error) &&
           object_save(all, index->folder, "index.json", error) && (stat(path, &index->written), TRUE);
}

gboolean index_save(Index *index, gboolean is_live, gboolean urgent, GError **error)
{
    const gint64 began = g_get_monotonic_time();

    if (!urgent && (!index->has_news || began < index->next_save))
        return TRUE;
    g_autofree char *path = g_build_filename(index->folder, ".index.lock", NULL);
    const int lock =
        g_mkdir_with_parents(index->folder, 0777) != 0 ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    index->next_save = began + G_USEC_PER_SEC;
    if (lock < 0)
        return tomo_fail(error, BF_ERROR_OUTPUT, "cannot write %s: %s", path, g_strerror(errno));
    /* A single process can do without, as some cluster file systems are mounted. */
    fcntl(lock, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET});
    const gboolean ok = write_files(index, is_live, error);
    close(lock);
    index->has_news = !ok;
    /* A long index takes at most a tenth of the time. */
    index->next_save = began + (ok ? MIN(10 * (g_get_monotonic_time() - began), 5L * G_USEC_PER_SEC) : G_USEC_PER_SEC);
    return ok;
}
