#include "series.h"
#include "io/files.h"

#include <glib/gstdio.h>

char *series_name(BfTask *task, gint64 place)
{
    const Series *series = bf_shared(task);
    return pattern_format(&series->pattern, series->first_number + place * bf_int(task, "counter-step"));
}

char *series_path(BfTask *task, gint64 place)
{
    char *name = series_name(task, place);
    split_dataset(name);
    return name;
}

Span series_span(BfTask *task, gint64 place)
{
    const gint64 each = ((Series *)bf_shared(task))->frames_per_file, length = bf_input(task, 0)->length;
    return (Span){place * each, MIN((place + 1) * each, length == BF_UNKNOWN ? BF_ALL : length)};
}

gint64 series_length(BfTask *task)
{
    const gint64 length = bf_input(task, 0)->length;
    return length > 0 ? (length - 1) / ((Series *)bf_shared(task))->frames_per_file + 1 : 0;
}

gint64 series_offset(BfTask *task, gint64 frame)
{
    const Series *series = bf_shared(task);
    const gint64 images = bf_input(task, 0)->depth / series->format.channels;
    return frame % series->frames_per_file * images * image_bytes(&series->format);
}

gint64 series_end_offset(BfTask *task, gint64 end)
{
    const Series *series = bf_shared(task);
    const BfFormat *in = bf_input(task, 0);
    const gint64 images = in->depth / series->format.channels - (end == in->length ? in->missing_planes : 0);

    return series_offset(task, end - 1) + images * image_bytes(&series->format);
}

OutputFile *series_piece(BfTask *task, const char *name, gint64 place)
{
    const Series *series = bf_shared(task);
    const gint64 end = series->shareable ? series_end_offset(task, series_span(task, place).end) : 0;
    OutputFile *file = g_new0(OutputFile, 1);

    file->path = series_name(task, place);
    file->dataset = split_dataset(file->path);
    file->temporary = record_piece(series->record, name, place);
    file->descriptor = -1;
    file->images = file->planned = end / image_bytes(&series->format);
    file->front = series->writer->front;
    g_mutex_init(&file->lock);
    if (series->writer->place)
        series->writer->place(&series->format, file);
    return file;
}

void piece_free(OutputFile *file)
{
    g_mutex_clear(&file->lock);
    g_free(file->temporary);
    g_free(file->path);
    g_free(file);
}

void series_drop(const Series *series, OutputFile *file)
{
    series->writer->abort(file);
    piece_free(file);
}

static gboolean open_file(BfTask *task, OutputFile *file)
{
    const Series *series = bf_shared(task);
    const Writing writing = series_writing(task, file);

    /* The record may name its frames only if the file itself survives a crash. */
    return output_ok(task, file->path, writing.writer->open(&writing)) &&
           (series->frames_per_file == 1 || output_ok(task, file->path, output_sync(task, series->record->folder)));
}

OutputFile *series_file(BfTask *task, gint64 place)
{
    Series *series = bf_shared(task);
    const BfFormat *in = bf_input(task, 0);
    const Span span = series_span(task, place);
    /* Only one thread ever has the file of a single frame, and making files is slow on a network. */
    const gboolean common = series->frames_per_file > 1;
    g_autoptr(GMutexLocker) locker = common ? g_mutex_locker_new(&series->lock) : NULL;
    OutputFile *file = common ? g_hash_table_lookup(series->open, GSIZE_TO_POINTER(place)) : NULL;

    if (file)
        return file;
    if (in->length == BF_UNKNOWN) {
        g_autofree char *path = series_path(task, place);
        output_check(task, path, series->writer->is_folder);
        claim_one_more(task, place);
    }
    if (bf_failed(task))
        return NULL;
    file = series_piece(task, series->record->name, place);
    file->frames = common ? ranges_count(series->own->held, span) : 0;
    /* A killed run may have left one that its record does not know. */
    if (file->frames == 0 && series->share->resume)
        remove_tree(file->temporary);
    if (!open_file(task, file)) {
        series_drop(series, file);
        return NULL;
    }
    if (common)
        g_hash_table_insert(series->open, GSIZE_TO_POINTER(place), file);
    return file;
}

static void note(BfTask *task, const OutputFile *file, gboolean stored, Span span)
{
    Series *series = bf_shared(task);

    if (!series->shareable ||
        !output_ok(task, file->path, record_note(series->record, stored ? "stored" : "held", span)))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&series->lock);
    ranges_add(stored ? series->own->stored : series->own->held, span);
    ranges_add(series->done, span);
}

void series_commit(BfTask *task, OutputFile *file, gint64 place)
{
    Series *series = bf_shared(task);
    const int code = append_commit(task, file);

    if (output_ok(task, file->path, code))
        note(task, file, TRUE, series_span(task, place));
    /* A writer that copies its samples leaves them until the record knows of the file. */
    if (code == 0 && series->writer->has_datasets)
        g_unlink(file->temporary);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&series->lock);
    /* A run that starts over does not bring these frames again, so `flush` must find the file. */
    if (series->frames_per_file == 1 || (code == 0 && g_hash_table_remove(series->open, GSIZE_TO_POINTER(place))))
        series_drop(series, file);
}

void series_add(BfTask *task, OutputFile *file, gint64 frame, gint64 images)
{
    Series *series = bf_shared(task);

    if (series->frames_per_file > 1 && output_ok(task, file->path, output_sync(task, file->temporary)))
        note(task, file, FALSE, (Span){frame, frame + 1});
    g_mutex_lock(&series->lock);
    file->images += series->shareable ? 0 : images;
    const gboolean full = ++file->frames == series->frames_per_file;
    g_mutex_unlock(&series->lock);
    if (full)
        series_commit(task, file, frame / series->frames_per_file);
}
