/* An output that several processes make, or a run and its resumption. Each writes files of its own,
 * because network file systems do not keep apart what several hosts write to one page. */
#include "series.h"

/* Beside the first file. That of a series is hidden, so that no pattern for its files finds it. */
static char *folder_of(BfTask *task)
{
    const Series *series = bf_shared(task);
    g_autofree char *path = series_name(task, 0);
    char *dataset = split_dataset(path);
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);

    return g_strdup_printf("%s/%s%.160s%.80s.partial", parent, series->pattern.after ? "." : "", name,
                           dataset ? g_strdelimit(dataset, "/", '.') : "");
}

static gboolean is_there(BfTask *task, const char *share, gint64 place)
{
    const Series *series = bf_shared(task);
    g_autofree char *path = share ? record_piece(series->record, share, place) : series_path(task, place);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Drops the frames whose file is gone: the share's unfinished one, or with NULL the final one. */
static void keep_existing(BfTask *task, Ranges **ranges, const char *share)
{
    const gint64 each = ((Series *)bf_shared(task))->frames_per_file;
    g_autoptr(GArray) claimed = *ranges;

    *ranges = ranges_new();
    FOR_SPANS (span, claimed) {
        for (gint64 place = span->first / each; place <= (span->end - 1) / each; place++) {
            const Span file = series_span(task, place);
            if (is_there(task, share, place))
                ranges_add(*ranges, (Span){MAX(file.first, span->first), MIN(file.end, span->end)});
        }
    }
}

static void add_existing(BfTask *task, Entry *entry, Ranges *done)
{
    keep_existing(task, &entry->held, entry->name);
    keep_existing(task, &entry->stored, NULL);
    ranges_add_all(done, entry->held);
    ranges_add_all(done, entry->stored);
}

static void refuse_changed(BfTask *task, const Entry *entry)
{
    const Series *series = bf_shared(task);

    bf_fail(task, BF_ERROR_PIPELINE, "cannot %s the work in %s: %s; remove that folder to start anew",
            series->share->resume ? "resume" : "add to", series->record->folder, entry->differs);
}

/* Without a record, the earlier run either came to its end or never began. */
static void recall_finished(BfTask *task)
{
    Series *series = bf_shared(task);

    /* A file of several datasets has no one maker. */
    for (gint64 place = 0; place < series_length(task) && !series->writer->has_datasets && !bf_failed(task); place++) {
        g_autofree char *path = series_path(task, place);
        const Maker maker = output_maker(task, path);
        if (maker == MADE_BY_THIS)
            ranges_add(series->own->stored, series_span(task, place));
        else if (maker == MADE_BY_OTHER)
            bf_fail(task, BF_ERROR_PIPELINE,
                    "cannot resume: the pipeline or the input files have changed since %s was written; "
                    "leave out --resume to replace it",
                    path);
    }
    ranges_add_all(series->done, series->own->stored);
}

/* A failed run leaves its work only where someone will want to go on from it. */
static void free_record(void *data)
{
    Series *series = data;
    GHashTableIter files;
    void *file;

    for (g_hash_table_iter_init(&files, series->open); g_hash_table_iter_next(&files, NULL, &file);)
        series_drop(series, file);
    g_hash_table_unref(series->open);
    if (series->record && series->record->own >= 0 && !series->keep_record) {
        const gboolean wanted = series->share->interrupted || series->own->stored->len > 0;
        if (!wanted || series->done->len == 0)
            record_remove(series->record);
    }
    g_clear_pointer(&series->record, record_free);
    entry_free(series->own);
    g_array_unref(series->done);
}

static void find_record(BfTask *task)
{
    Series *series = bf_shared(task);
    g_autofree char *folder = folder_of(task);

    g_clear_pointer(&series->record, record_free);
    series->record = record_new(task, folder);
}

void partial_recall(BfTask *task)
{
    Series *series = bf_keep(task, bf_shared(task), free_record);

    series->share = bf_share(task);
    series->open = g_hash_table_new(NULL, NULL);
    series->done = ranges_new();
    find_record(task);
    series->own = entry_new(series->record->name);
    series->keep_record = series->share->resume || series->share->count > 1;
    if (!series->share->resume || !series->shareable)
        return;

    g_autoptr(GPtrArray) entries = record_read(task, series->record);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        if (entry->differs) {
            refuse_changed(task, entry);
            return;
        }
        add_existing(task, entry, series->done);
        if (g_str_equal(entry->name, series->own->name)) {
            ranges_add_all(series->own->held, entry->held);
            ranges_add_all(series->own->stored, entry->stored);
        }
    }
    if (entries->len == 0)
        recall_finished(task);
    const gint64 length = bf_input(task, 0)->length;
    series->was_whole = ranges_count(series->own->stored, (Span){0, length}) == length;
    FOR_SPANS (span, series->done)
        bf_have_stored(task, span->first, span->end);
}

void partial_join(BfTask *task)
{
    Series *series = bf_shared(task);
    const BfShare *share = series->share;
    g_autofree char *path = series_path(task, 0);

    /* `append` has moved the first name. */
    find_record(task);
    Record *record = series->record;
    if (!output_ok(task, path, record_lock(task, record)))
        return;
    g_autoptr(GPtrArray) entries = record_read(task, record);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (entry->active && (share->count == 1 || g_str_equal(entry->name, record->name)))
            bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: another run or node is writing it", path);
        else if (entry->differs && series->keep_record)
            refuse_changed(task, entry);
    }
    if (!bf_failed(task) && !share->resume)
        record_forget(record, share->count == 1 ? "*-of-*" : record->name);
    if (!bf_failed(task))
        output_ok(task, path, record_begin(task, record, series->own));
    record_unlock(record);
}

static void adopt_frames(BfTask *task, const Entry *entry, gint64 place, OutputFile *file)
{
    const Series *series = bf_shared(task);
    const Writing writing = series_writing(task, file);
    const Span whole = series_span(task, place);
    g_autofree char *other = record_piece(series->record, entry->name, place);

    FOR_SPANS (span, entry->held) {
        const gint64 first = MAX(span->first, whole.first), end = MIN(span->end, whole.end);
        if (first >= end || bf_failed(task))
            continue;
        /* The file's last frame may lack planes. */
        const gint64 start = series_offset(task, first);
        const gint64 stop = end == whole.end ? file->images * image_bytes(&series->format) : series_offset(task, end);
        output_ok(task, file->path, series->writer->adopt(&writing, (Extent){start, stop - start}, other));
    }
}

static void assemble(BfTask *task, const GPtrArray *entries, gint64 place)
{
    const Series *series = bf_shared(task);
    const Span span = series_span(task, place);

    for (guint i = 0; i < entries->len; i++)
        if (ranges_count(((Entry *)entries->pdata[i])->stored, span) > 0)
            return;
    OutputFile *file = series_file(task, place);
    for (guint i = 0; file && i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!g_str_equal(entry->name, series->own->name) && ranges_count(entry->held, span) > 0)
            adopt_frames(task, entry, place, file);
    }
    if (!bf_failed(task))
        series_commit(task, file, place);
}

static void close_file(void *place G_GNUC_UNUSED, void *file, void *task)
{
    const Series *series = bf_shared(task);

    output_ok(task, ((OutputFile *)file)->path, series->writer->abort(file));
    series_drop(series, file);
}

/* A share that has yet to start, even one with no frames, would begin the output anew. */
static gboolean all_have_ended(const Series *series, const GPtrArray *entries)
{
    g_autofree char *ending = g_strdup_printf("-of-%d", series->share->count);
    int ended = 0;

    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (entry->active)
            return FALSE;
        ended += g_str_has_suffix(entry->name, ending);
    }
    return ended >= series->share->count || series->was_whole;
}

/* Whether the files are whole now. */
static gboolean assemble_if_last(BfTask *task, const char *path)
{
    Series *series = bf_shared(task);
    const gint64 length = bf_input(task, 0)->length;
    g_autoptr(GArray) done = ranges_new();

    g_hash_table_foreach(series->open, close_file, task);
    g_hash_table_remove_all(series->open);
    if (bf_failed(task) || !output_ok(task, path, record_lock(task, series->record)))
        return FALSE;
    g_autoptr(GPtrArray) entries = record_read(task, series->record);
    if (!all_have_ended(series, entries))
        return FALSE;
    for (guint i = 0; i < entries->len; i++)
        add_existing(task, entries->pdata[i], done);
    const gint64 missing = length - ranges_count(done, (Span){0, length});
    if (missing > 0 && series->share->count == 1)
        bf_fail(task, BF_ERROR_OUTPUT, "cannot finish %s: %ld of its frames were removed during the run", path,
                missing);
    for (gint64 place = 0; missing == 0 && place < series_length(task) && !bf_failed(task); place++)
        assemble(task, entries, place);
    return missing == 0 && !bf_failed(task);
}

void partial_leave(BfTask *task)
{
    Series *series = bf_shared(task);
    g_autofree char *path = series_path(task, 0);

    if (series->keep_record && !assemble_if_last(task, path)) {
        output_ok(task, path, record_end(series->record));
        record_unlock(series->record);
        bf_set_complete(task, FALSE);
        return;
    }
    g_autoptr(GList) places = g_hash_table_get_keys(series->open);
    for (const GList *place = places; place && !bf_failed(task); place = place->next)
        series_commit(task, g_hash_table_lookup(series->open, place->data), (gint64)GPOINTER_TO_SIZE(place->data));
    if (!bf_failed(task))
        record_remove(series->record);
    bf_set_complete(task, TRUE);
}
