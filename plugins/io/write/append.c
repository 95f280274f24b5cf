/* append=true on a single file. The new frames collect as in any run. At the end both they and the old ones go
 * into a further file, so that the old one survives a failure. */
#include "series.h"

#include <errno.h>
#include <glib/gstdio.h>

gint64 append_old_images(BfTask *task)
{
    const Series *series = bf_shared(task);
    g_autofree char *path = series_name(task, 0);
    OutputFile file = {.path = path, .dataset = split_dataset(path), .descriptor = -1};
    const Writing writing = series_writing(task, &file);
    struct stat old;

    if (series->pattern.after || !bf_int(task, "append") || stat(path, &old) != 0 || old.st_size == 0)
        return 0;
    const gint64 images = series->writer->count_old ? series->writer->count_old(&writing, old.st_size) : -1;
    if (!series->writer->count_old)
        bf_fail(task, BF_ERROR_OUTPUT, "cannot append to %s: this format takes no further frames", path);
    else if (images < 0)
        bf_fail(task, BF_ERROR_OUTPUT,
                "cannot append to %s: it is no stack that Beamflow wrote with this size, type, scale and grey range",
                path);
    return MAX(images, 0);
}

int append_commit(BfTask *task, OutputFile *file)
{
    const Series *series = bf_shared(task);
    const Writer *writer = series->writer;
    const gint64 old = append_old_images(task), each = image_bytes(&series->format), all = old + file->images;
    OutputFile joined = {file->path, file->dataset, NULL, -1, .images = all, .planned = all, .front = writer->front};
    const Writing writing = series_writing(task, old ? &joined : file);

    if (old == 0)
        return bf_failed(task) ? ECANCELED : writer->commit(&writing);
    joined.temporary = g_strconcat(file->temporary, "-joined", NULL);
    g_mutex_init(&joined.lock);
    if (writer->place)
        writer->place(&series->format, &joined);
    g_unlink(joined.temporary);
    int code = writer->abort(file);
    code = code ? code : writer->open(&writing);
    code = code ? code : writer->copy_old(&writing, old);
    code = code ? code : flat_copy(&writing, (Extent){old * each, file->images * each}, file->temporary, file->front);
    code = code ? code : writer->commit(&writing);
    writer->abort(&joined);
    g_unlink(joined.temporary);
    g_mutex_clear(&joined.lock);
    g_free(joined.temporary);
    return code;
}
