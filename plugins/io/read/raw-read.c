/* Files without a header: records of some bytes to skip, an image, and more bytes to skip. */
#include "reader.h"

static void index_raw(BfTask *task, InputFile *file, int descriptor G_GNUC_UNUSED)
{
    const gint64 size = file->seen.st_size;
    const gint64 before = (gint64)MIN(bf_float(task, "raw-pre-offset"), (double)size);
    const gint64 after = (gint64)MIN(bf_float(task, "raw-post-offset"), (double)size);
    const Page page = {bf_int(task, "raw-width"),
                       bf_int(task, "raw-height"),
                       1,
                       stored_of_bitdepth(bf_int(task, "raw-bitdepth")),
                       .cheap_rows = TRUE,
                       .offset = before};
    const gint64 pitch = (gint64)stored_bytes(page.stored, page.width);

    if (pitch == 0 || page.height == 0) {
        refuse_file(file, "a raw file needs raw-width, raw-height and raw-bitdepth");
        return;
    }
    const gint64 image = page.height <= size / pitch ? pitch * page.height : size + 1;
    const gint64 record = before + image + after, rest = size % record;
    /* The last record may end with its image. */
    if (rest > 0 && rest < before + image)
        refuse_file(file, "image %ld is incomplete: the file is cut short, or its images are not %ld x %ld of %d bits",
                    size / record + 1, page.width, page.height, page.stored.bits);
    else
        add_plain_pages(file, page, size / record + (rest > 0), record);
}

const Reader raw_reader = {TYPE_RAW, (const char *const[]){".raw", NULL}, index_raw, NULL};
