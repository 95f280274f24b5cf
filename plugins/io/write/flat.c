/* Files whose samples lie back to back, so that threads and processes write them in any order. */
#include "io/files.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int flat_open(const Writing *writing)
{
    writing->file->descriptor = open(writing->file->temporary, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    return writing->file->descriptor < 0 ? errno : 0;
}

int flat_put(const Writing *writing, Extent extent, const void *samples)
{
    const OutputFile *file = writing->file;
    return write_all(file->descriptor, samples, extent.bytes, file->temporary ? file->front + extent.start : -1);
}

int flat_copy(const Writing *writing, Extent extent, const char *other, gint64 start)
{
    enum { AT_ONCE = 8 << 20 };
    g_autofree char *buffer = g_try_malloc(CLAMP(extent.bytes, 1, AT_ONCE));
    const int from = open(other, O_RDONLY | O_CLOEXEC);
    int code = from < 0 ? errno : buffer ? 0 : ENOMEM;

    for (gint64 done = 0; done < extent.bytes && code == 0; done += AT_ONCE) {
        const Extent now = {extent.start + done, MIN(extent.bytes - done, AT_ONCE)};
        code = bf_failed(writing->task) ? ECANCELED : read_all(from, buffer, now.bytes, start + done);
        code = code ? code : flat_put(writing, now, buffer);
    }
    if (from >= 0)
        close(from);
    return code < 0 ? ENODATA : code;
}

int flat_adopt(const Writing *writing, Extent extent, const OutputFile *other)
{
    return flat_copy(writing, extent, other->temporary, other->front + extent.start);
}

int flat_copy_old(const Writing *writing, gint64 images)
{
    return flat_copy(writing, (Extent){0, images * image_bytes(writing->format)}, writing->file->path,
                     writing->file->front);
}

gboolean flat_holds(const char *path, gint64 front, Extent extent)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size >= front + extent.start + extent.bytes;
}

int flat_close(OutputFile *file)
{
    const int code = file->descriptor >= 0 && close(file->descriptor) != 0 ? errno : 0;
    file->descriptor = -1;
    return code;
}

int flat_commit(const Writing *writing)
{
    const int code = flat_close(writing->file);
    return code ? code : output_rename(writing->task, writing->file->temporary, writing->file);
}

static gint64 count_raw(const Writing *writing, gint64 bytes)
{
    return bytes % image_bytes(writing->format) == 0 ? bytes / image_bytes(writing->format) : -1;
}

WRITER(raw, .endings = (const char *const[]){".raw", NULL}, FLAT_FILE, .commit = flat_commit, .count_old = count_raw,
       .copy_old = flat_copy_old);
