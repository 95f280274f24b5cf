/* The ESRF data format: any number of images, each behind a header. */
#include "edf-header.h"
#include "io/files.h"
#include "reader.h"

static const char *read_header(int descriptor, gint64 offset, gint64 left, EdfHeader *header)
{
    for (gint64 size = MIN(left, 4096);; size = MIN(left, size * 16)) {
        g_autofree char *bytes = g_malloc(size);
        const int code = read_all(descriptor, bytes, size, offset);
        if (code != 0)
            return code < 0 ? "the file is cut short" : g_strerror(code);
        const char *complaint = edf_parse_header(bytes, size, header);
        if (header->length > 0 || size == left || size >= EDF_LONGEST_HEADER)
            return complaint;
    }
}

static void index_edf(BfTask *task, InputFile *file, int descriptor)
{
    EdfHeader header = {0};

    for (gint64 offset = 0; offset < file->seen.st_size && !file->fault && !bf_failed(task); offset += header.size) {
        const char *complaint = read_header(descriptor, offset, file->seen.st_size - offset, &header);
        offset += header.length;
        const Page page = {header.width, header.height, 1, header.stored, .cheap_rows = TRUE, .offset = offset};

        if (complaint)
            refuse_file(file, "the EDF header of image %u is unusable: %s", file->pages->len + 1, complaint);
        else if (header.size > file->seen.st_size - offset)
            refuse_file(file, "the file is cut short: image %u has %ld of %ld bytes", file->pages->len + 1,
                        file->seen.st_size - offset, header.size);
        else
            add_plain_pages(file, page, header.images, (gint64)stored_bytes(page.stored, page.width) * page.height);
        if (file->fault)
            return;
    }
}

const Reader edf_reader = {TYPE_EDF, (const char *const[]){".edf", NULL}, index_edf, NULL};
