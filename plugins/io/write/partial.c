/* An output that several processes make, or a run and its resumption. Each writes files of its own,
 * because network file systems do not keep apart what several hosts write to one page. */
#include "series.h"

enum { PATIENCE = 5 * G_USEC_PER_SEC };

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

static Extent extent_of(BfTask *task, Span frames)
{
    const gint64 start = series_offset(task, frames.first);
    return (Extent){start, series_end_offset(task, frames.end) - start};
}

/* Who made the file under its final name. One that lacks samples counts as changed. */
static Maker maker_at(BfTask *task, gint64 place, struct stat *status)
{
    g_autoptr(OutputFile) file = series_piece(task, "", place);
    const Writing writing = series_writing(task, file);
    const Writer *writer = writing.writer;
    const Extent all = writer->is_picture ? (Extent){0, 1} : extent_of(task, series_span(task, place));

    if (stat(file->path, status) != 0)
        return MADE_AND_CHANGED;
    const Maker maker = output_maker(task, file->path, file->dataset);
    if (maker == MADE_BY_OTHER)
        return maker;
    return (writer->is_whole ? writer->is_whole(&writing) : flat_holds(file->path, writer->front, all))
               ? maker
               : MADE_AND_CHANGED;
}

static gboolean is_stored(BfTask *task, const Entry *entry, gint64 place, Span frames G_GNUC_UNUSED)
{
    struct stat file;
    const Maker maker = maker_at(task, place, &file);

    /* Without a maker's mark, a file that is newer than the line that names it is someone else's. Other runs
     * may add their own datasets. */
    return maker == MADE_BY_THIS || (maker == MADE_BY_UNKNOWN && (modified_at(&file) <= entry->noted ||
                                                                  ((Series *)bf_shared(task))->writer->has_datasets));
}

static gboolean is_held(BfTask *task, const Entry *entry, gint64 place, Span frames)
{
    g_autoptr(OutputFile) file = series_piece(task, entry->name, place);
    const Writing writing = series_writing(task, file);
    const Extent extent = extent_of(task, frames);

    return writing.writer->holds ? writing.writer->holds(&writing, extent)
                                 : flat_holds(file->temporary, file->front, extent);
}

/* Drops the frames whose file is gone, cut short or another run's. */
static void keep_sound(BfTask *task, const Entry *entry, Ranges **ranges,
                       gboolean (*is_sound)(BfTask *task, const Entry *entry, gint64 place, Span frames))
{
    const gint64 each = ((Series *)bf_shared(task))->frames_per_file;
    g_autoptr(GArray) claimed = *ranges;

    *ranges = ranges_new();
    FOR_SPANS (span, claimed) {
        for (gint64 place = span->first / each; place <= (span->end - 1) / each; place++) {
            const Span file = series_span(task, place), both = {MAX(file.first, span->first), MIN(file.end, span->end)};
            if (is_sound(task, entry, place, both))
                ranges_add(*ranges, both);
        }
    }
}

static void add_existing(BfTask *task, Entry *entry, Ranges *done)
{
    keep_sound(task, entry, &entry->held, is_held);
    keep_sound(task, entry, &entry->stored, is_stored);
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

    for (gint64 place = 0; place < series_length(task) && !bf_failed(task); place++) {
        g_autofree char *path = series_path(task, place);
        const Maker maker = maker_at(task, place, &(struct stat){0});
        if (maker == MADE_BY_THIS)
            ranges_add(series->own->stored, series_span(task, place));
        else if (maker == MADE_BY_OTHER && (series->pattern.after || !bf_int(task, "append")))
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
    claim_release(series);
    if (series->record && series->record->own >= 0 && !series->keep_record) {
        const gboolean wanted = series->share->interrupted || series->own->stored->len > 0;
        if (!wanted || series->done->len == 0)
            record_remove(series->record);
    }
    g_clear_pointer(&series->record, record_free);
    entry_free(series->own);
    g_array_unref(series->done);
}

void partial_find_record(BfTask *task)
{
    Series *series = bf_shared(task);
    g_autofree char *folder = folder_of(task);

    g_clear_pointer(&series->record, record_free);
    series->record = record_new(task, folder);
}

static gint64 shares_of(const Entry *entry)
{
    return g_ascii_strtoll(strrchr(entry->name, '-') ? strrchr(entry->name, '-') + 1 : "", NULL, 10);
}

/* Whether a live process may be writing this share's frames. */
static gboolean is_rival(const void *item, const void *data)
{
    const Entry *entry = item;
    const Series *series = data;

    return entry->active &&
           (shares_of(entry) != series->share->count || g_str_equal(entry->name, series->record->name));
}

/* The processes of a killed job keep their locks until they are gone, which can be after mpirun has returned. */
static GPtrArray *read_once_rivals_end(BfTask *task, const Series *series)
{
    const gint64 deadline = g_get_monotonic_time() + PATIENCE;

    for (;; g_usleep(20000)) {
        g_autoptr(GPtrArray) entries = record_read(task, series->record);
        if (!g_ptr_array_find_with_equal_func(entries, series, is_rival, NULL) || bf_failed(task) ||
            g_get_monotonic_time() > deadline)
            return g_steal_pointer(&entries);
    }
}

void partial_recall(BfTask *task)
{
    Series *series = bf_keep(task, bf_shared(task), free_record);

    series->share = bf_share(task);
    series->claim = -1;
    series->open = g_hash_table_new(NULL, NULL);
    series->done = ranges_new();
    partial_find_record(task);
    series->own = entry_new(series->record->name);
    series->keep_record = series->share->resume || series->share->count > 1;
    if (!series->share->resume || !series->shareable)
        return;

    g_autoptr(GPtrArray) entries = read_once_rivals_end(task, series);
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

/* Fails the task unless this run can work beside, or after, the one of the entry. */
static void check_entry(BfTask *task, const Entry *entry, const char *path)
{
    const Series *series = bf_shared(task);
    const BfShare *share = series->share;
    const gboolean unlike = shares_of(entry) != share->count;

    if (is_rival(entry, series))
        bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: another run or node is writing it", path);
    else if (entry->differs && series->keep_record)
        refuse_changed(task, entry);
    else if (unlike && share->count > 1 && shares_of(entry) > 1 && !share->resume)
        bf_fail(task, BF_ERROR_PIPELINE,
                "the work in %s is split into %ld shares, not %d; give all the same number, or add --resume to go on "
                "with another",
                series->record->folder, shares_of(entry), share->count);
}

void partial_join(BfTask *task)
{
    Series *series = bf_shared(task);
    const BfShare *share = series->share;
    g_autofree char *path = series_path(task, 0);
    Record *record = series->record;
    gboolean has_company = FALSE;

    if (!output_ok(task, path, record_lock(task, record)))
        return;
    claim_take(task);
    g_autoptr(GPtrArray) entries = record_read(task, record);
    for (guint i = 0; i < entries->len; i++) {
        check_entry(task, entries->pdata[i], path);
        has_company |= ((Entry *)entries->pdata[i])->active;
    }
    /* Another share of this run holds the same numbers, and has seen to that. */
    if (!has_company)
        claim_require_alone(task);
    if (bf_failed(task)) {
        claim_release(series);
        if (entries->len == 0)
            record_remove(record);
    } else {
        if (!share->resume)
            record_forget(record, share->count == 1 ? "*-of-*" : record->name);
        g_autofree char *piece = record_piece(record, record->name, 0);
        const int code = record_begin(task, record, series->own);
        output_ok(task, path, code ? code : output_sync_names(task, piece));
    }
    record_unlock(record);
}

static void adopt_frames(BfTask *task, const Entry *entry, gint64 place, OutputFile *file)
{
    const Series *series = bf_shared(task);
    const Writing writing = series_writing(task, file);
    const Span whole = series_span(task, place);
    g_autoptr(OutputFile) other = series_piece(task, entry->name, place);

    FOR_SPANS (span, entry->held) {
        const Span both = {MAX(span->first, whole.first), MIN(span->end, whole.end)};
        if (both.first < both.end && !bf_failed(task))
            output_ok(task, file->path, series->writer->adopt(&writing, extent_of(task, both), other));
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
    int ended = 0;

    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (entry->active)
            return FALSE;
        ended += shares_of(entry) == series->share->count;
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
    else if (missing > 0)
        bf_warn_as(task, "frames-missing",
                   "%s still lacks %ld frames, of shares that were stopped or whose files have changed; run them again "
                   "with --resume",
                   path, missing);
    for (gint64 place = 0; missing == 0 && place < series_length(task) && !bf_failed(task); place++)
        assemble(task, entries, place);
    return missing == 0 && !bf_failed(task);
}

void partial_leave(BfTask *task)
{
    Series *series = bf_shared(task);
    g_autofree char *path = series_path(task, 0);

    if (series->keep_record && !assemble_if_last(task, path)) {
        claim_release(series);
        output_ok(task, path, record_end(series->record));
        record_unlock(series->record);
        bf_set_complete(task, FALSE);
        return;
    }
    g_autoptr(GList) places = g_hash_table_get_keys(series->open);
    for (const GList *place = places; place && !bf_failed(task); place = place->next)
        series_commit(task, g_hash_table_lookup(series->open, place->data), (gint64)GPOINTER_TO_SIZE(place->data));
    claim_release(series);
    if (!bf_failed(task))
        record_remove(series->record);
    bf_set_complete(task, TRUE);
}
