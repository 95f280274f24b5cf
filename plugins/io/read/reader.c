/* What the file formats share: opening, indexing, and rows that lie plain in a file. */
#include "reader.h"
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const Reader *reader_for(BfTask *task, const char *path)
{
    static const Reader *const readers[] = {&tiff_reader, &edf_reader, &raw_reader, &fits_reader};
    const gint64 type = bf_int(task, "type");
    /* FITS files can also be read as raw ones, and a camera may put some beside the series that is followed. */
    const gboolean fits = type == TYPE_FITS || (type == TYPE_UNSPECIFIED && !bf_int(task, "follow"));
    const Reader *forced = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(readers); i++) {
        if (has_ending(path, readers[i]->endings) && (readers[i] != &fits_reader || fits))
            return readers[i];
        if (readers[i]->type == type)
            forced = readers[i];
    }
    return forced;
}

InputFile *input_file_new(const char *path, const Reader *reader)
{
    InputFile *file = g_new(InputFile, 1);
    *file = (InputFile){.path = g_strdup(path), .reader = reader, .pages = g_array_new(FALSE, FALSE, sizeof(Page))};
    return file;
}

void input_file_free(void *file)
{
    InputFile *own = file;
    g_array_unref(own->pages);
    g_free(own->path);
    g_free(own->dataset);
    g_free(own->fault);
    g_free(own);
}

void refuse_file(InputFile *file, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!file->fault)
        file->fault = g_strdup_vprintf(format, args);
    va_end(args);
}

void add_plain_pages(InputFile *file, Page page, gint64 count, gint64 distance)
{
    if (count > (gint64)MOST_IMAGES - file->pages->len)
        refuse_file(file, "%ld images exceed the limit of %d in a file", count + file->pages->len, MOST_IMAGES);
    for (gint64 i = 0; i < count && !file->fault; i++, page.offset += distance)
        g_array_append_val(file->pages, page);
}

/* Not blocking, in case the name is a pipe. */
static int open_file(const char *path, struct stat *status)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor >= 0 && fstat(descriptor, status) != 0)
        *status = (struct stat){0};
    return descriptor;
}

void input_file_index(BfTask *task, InputFile *file)
{
    g_array_set_size(file->pages, 0);
    g_clear_pointer(&file->fault, g_free);

    const int descriptor = open_file(file->path, &file->seen);
    if (descriptor < 0) {
        refuse_file(file, "%s", g_strerror(errno));
        return;
    }
    bf_claim_input(task, file->path);
    if (!S_ISREG(file->seen.st_mode))
        refuse_file(file, "it is not a regular file");
    else if (file->seen.st_size == 0)
        refuse_file(file, "the file is empty");
    else
        file->reader->index(task, file, descriptor);
    close(descriptor);
    if (file->pages->len == 0)
        refuse_file(file, "it holds no image");
}

gboolean same_version(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

int open_unchanged(BfTask *task, const char *path, const struct stat *seen)
{
    struct stat now;
    const int descriptor = open_file(path, &now);

    if (descriptor >= 0 && same_version(&now, seen))
        return descriptor;
    bf_fail(task, BF_ERROR_INPUT, "%s: %s", path,
            descriptor < 0                ? g_strerror(errno)
            : now.st_size < seen->st_size ? "the file was cut short after the run began"
                                          : "the file has changed since the run began");
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

gboolean read_bytes(BfTask *task, const char *path, int descriptor, void *data, gsize bytes, gint64 offset)
{
    const int code = read_all(descriptor, data, bytes, offset);

    if (code != 0)
        bf_fail(task, BF_ERROR_INPUT, "%s: %s", path, code < 0 ? "the file is cut short" : g_strerror(code));
    return code == 0;
}

void *read_buffer(BfTask *task, int which, gsize size)
{
    ReadBuffers *buffers = bf_state(task);

    if (buffers->size[which] < size) {
        buffers->bytes[which] = bf_host_scratch(task, size);
        buffers->size[which] = buffers->bytes[which] ? size : 0;
    }
    return buffers->bytes[which];
}

void read_plain(BfTask *task, const char *path, int descriptor, const Page *page, const Rows *rows)
{
    const gint64 pitch = (gint64)stored_bytes(page->stored, page->width), size = (gint64)bf_sample_size(rows->sample);
    const gboolean as_is = stored_is(page->stored, rows->sample);
    /* Rows that need decoding pass through a buffer that fits the cache. */
    const gint64 together = rows->step > 1 ? 1 : as_is ? rows->count : CLAMP((256 << 10) / pitch, 1, rows->count);
    char *buffer = as_is ? NULL : read_buffer(task, ROW_BUFFER, together * pitch);

    for (gint64 row = 0; (as_is || buffer) && row < rows->count; row += together) {
        const gint64 count = MIN(together, rows->count - row);
        char *to = (char *)rows->data + row * page->width * size;
        if (!read_bytes(task, path, descriptor, as_is ? to : buffer, count * pitch,
                        page->offset + (rows->first + row * rows->step) * pitch))
            return;
        for (gint64 i = 0; !as_is && i < count; i++)
            decode_samples(buffer + i * pitch, page->stored, 0, 1, page->width, to + i * page->width * size,
                           rows->sample);
    }
}
