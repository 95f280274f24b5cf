#include "record.h"

#include "io/files.h"
#include "locks.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

static const char HEADER[] = "beamflow-record 1", ENDING[] = ".record";

Entry *entry_new(const char *name)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){.name = g_strdup(name), .held = ranges_new(), .stored = ranges_new()};
    return entry;
}

void entry_free(Entry *entry)
{
    g_array_unref(entry->held);
    g_array_unref(entry->stored);
    g_free(entry->name);
    g_free(entry);
}

Record *record_new(BfTask *task, const char *folder)
{
    const BfShare *share = bf_share(task);
    Record *record = g_new(Record, 1);

    *record =
        (Record){g_strdup(folder), g_strdup_printf("%d-of-%d", share->index + 1, share->count), -1, -1, share->sync};
    return record;
}

void record_free(Record *record)
{
    record_end(record);
    record_unlock(record);
    g_free(record->folder);
    g_free(record->name);
    g_free(record);
}

char *record_piece(const Record *record, const char *name, gint64 place)
{
    return g_strdup_printf("%s/%s.%ld", record->folder, name, place);
}

static char *header_of(BfTask *task)
{
    return g_strdup_printf("%s\ngraph %s\ninputs %s\n", HEADER, bf_share(task)->graph, bf_share(task)->inputs);
}

static gboolean parse_line(Entry *entry, const char *line, gint64 length)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 3);
    Span span;

    if (g_strv_length(words) != 3 || !g_strv_contains((const char *[]){"held", "stored", NULL}, words[0]) ||
        !g_ascii_string_to_signed(words[1], 10, 0, length, &span.first, NULL) ||
        !g_ascii_string_to_signed(words[2], 10, span.first, length, &span.end, NULL))
        return FALSE;
    ranges_add(g_str_equal(words[0], "held") ? entry->held : entry->stored, span);
    return TRUE;
}

static const char *parse(BfTask *task, Entry *entry, const char *text)
{
    static const char *const differences[] = {"its record is damaged or of another version", "the pipeline has changed",
                                              "the input files have changed"};
    g_autofree char *header = header_of(task), *unlabelled = g_strconcat("graph ", bf_share(task)->unlabelled, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1), expected = g_strsplit(header, "\n", -1);
    const guint count = g_strv_length(lines);

    for (guint i = 0; i < G_N_ELEMENTS(differences); i++)
        if (i >= count || !(g_str_equal(lines[i], expected[i]) || (i == 1 && g_str_equal(lines[i], unlabelled))))
            return differences[i];
    /* What follows the last line end was cut short. */
    for (guint i = G_N_ELEMENTS(differences); i + 1 < count; i++)
        if (!parse_line(entry, lines[i], MAX(bf_input(task, 0)->length, 0)))
            return differences[0];
    return NULL;
}

static gboolean is_in_use(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0)
        return FALSE;
    const gboolean locked = is_locked(descriptor, WHOLE_FILE);
    close(descriptor);
    return locked;
}

GPtrArray *record_read(BfTask *task, const Record *record)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    g_autoptr(GDir) folder = g_dir_open(record->folder, 0, NULL);

    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(record->folder, file, NULL), *text = NULL;
        struct stat status;
        if (!g_str_has_suffix(file, ENDING) || !g_file_get_contents(path, &text, NULL, NULL) ||
            stat(path, &status) != 0)
            continue;
        Entry *entry = entry_new(file);
        entry->name[strlen(file) - strlen(ENDING)] = '\0';
        entry->noted = modified_at(&status);
        entry->differs = parse(task, entry, text);
        entry->active = !(record->own >= 0 && g_str_equal(entry->name, record->name)) && is_in_use(path);
        g_ptr_array_add(entries, entry);
    }
    return entries;
}

gint64 record_bytes(const Record *record)
{
    g_autoptr(GPtrArray) paths = list_tree(record->folder);
    gint64 bytes = 0;

    for (guint i = 0; i < paths->len; i++) {
        struct stat status;
        bytes += stat(paths->pdata[i], &status) == 0 && S_ISREG(status.st_mode) ? status.st_blocks * 512 : 0;
    }
    return bytes;
}

int record_lock(BfTask *task, Record *record)
{
    g_autofree char *path = g_build_filename(record->folder, "lock", NULL);

    record_unlock(record);
    return lock_file(task, path, WHOLE_FILE, FALSE, &record->lock);
}

static int close_once(int *descriptor)
{
    const int code = *descriptor >= 0 && close(*descriptor) != 0 ? errno : 0;
    *descriptor = -1;
    return code;
}

void record_unlock(Record *record)
{
    close_once(&record->lock);
}

int record_end(Record *record)
{
    return close_once(&record->own);
}

static void remove_matching(const Record *record, const char *pattern)
{
    g_autoptr(GDir) folder = g_dir_open(record->folder, 0, NULL);

    for (const char *file; folder && (file = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(record->folder, file, NULL);
        if (g_pattern_match_simple(pattern, file))
            remove_tree(path);
    }
}

void record_forget(const Record *record, const char *name)
{
    g_autofree char *pattern = g_strconcat(name, ".*", NULL);
    remove_matching(record, pattern);
}

void record_remove(Record *record)
{
    /* NFS keeps an open file under another name, which would keep the folder. */
    record_end(record);
    record_forget(record, "*-of-*");
    remove_matching(record, "lock");
    record_unlock(record);
    g_rmdir(record->folder);
}

int record_note(const Record *record, const char *kind, Span span)
{
    char line[64];
    const int code =
        write_all(record->own, line, g_snprintf(line, sizeof line, "%s %ld %ld\n", kind, span.first, span.end), -1);

    return code == 0 && record->sync && fdatasync(record->own) != 0 ? errno : code;
}

int record_begin(BfTask *task, Record *record, const Entry *entry)
{
    g_autofree char *path = g_strconcat(record->folder, "/", record->name, ENDING, NULL);
    g_autofree char *draft = g_strconcat(path, ".new", NULL), *header = header_of(task);

    record->own = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    int code = record->own < 0 ? errno : lock_bytes(task, draft, record->own, WHOLE_FILE, FALSE);
    code = code ? code : write_all(record->own, header, strlen(header), -1);
    FOR_SPANS (span, entry->held)
        code = code ? code : record_note(record, "held", *span);
    FOR_SPANS (span, entry->stored)
        code = code ? code : record_note(record, "stored", *span);
    /* Closing a copy sends the lines to a network file system's server, for other hosts to read. */
    if (code == 0 &&
        (close(dup(record->own)) != 0 || (record->sync && fsync(record->own) != 0) || g_rename(draft, path) != 0))
        code = errno;
    return code;
}
