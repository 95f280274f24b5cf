/* FITS through CFITSIO. Uncompressed images of plain or unsigned samples are only located by it. */
#include "reader.h"

#include <fitsio.h>

/* A page's `place` is its plane, counted from 0, times this, plus the number of its header. */
enum { MOST_HEADERS = 1 << 24 };

/* CFITSIO shares one state among all who have a file open, and among all who decompress. */
static GRecMutexLocker *lock_library(void)
{
    return g_rec_mutex_locker_new(bf_named_lock("cfitsio"));
}

/* Returns what went wrong, if anything did. */
static char *close_fits(fitsfile *fits, int status)
{
    char complaint[FLEN_STATUS];

    if (fits)
        fits_close_file(fits, &(int){0});
    fits_clear_errmsg();
    fits_get_errstatus(status, complaint);
    return status ? g_strconcat("damaged or no FITS file: ", complaint, NULL) : NULL;
}

static double keyword(fitsfile *fits, const char *name, double fallback)
{
    double value;
    return fits_read_key(fits, TDOUBLE, name, &value, NULL, &(int){0}) == 0 ? value : fallback;
}

/* FITS has no unsigned words, so cameras store them as signed ones with an offset. */
static gboolean is_offset_word(const Page *page)
{
    return page->stored.kind == UNSIGNED && page->stored.bits == 16;
}

static void add_images(InputFile *file, fitsfile *fits, int header, int *status)
{
    LONGLONG size[3] = {0, 1, 1}, start = 0;
    int bits = 0, axes = 0;

    if (fits_get_img_paramll(fits, 3, &bits, &axes, size, status) || axes == 0 ||
        fits_get_hduaddrll(fits, NULL, &start, NULL, status))
        return;
    if (axes != 2 && axes != 3)
        refuse_file(file, "header %d has %d axes, but images need 2 or 3", header, axes);
    else if (MIN(MIN(size[0], size[1]), size[2]) < 1 || MAX(size[0], size[1]) > 1 << 30)
        refuse_file(file, "header %d is empty, or exceeds 2^30 samples a side", header);
    if (file->fault)
        return;

    const double scale = keyword(fits, "BSCALE", 1), zero = keyword(fits, "BZERO", 0);
    const gboolean compressed = fits_is_compressed_image(fits, status), words = bits == 16 && zero == 32768;
    const gboolean scaled = scale != 1 || (zero != 0 && !words);
    const NumberKind kind = bits < 0 ? FLOATING : bits == 8 || words ? UNSIGNED : SIGNED;
    const Stored stored = {kind, (guint8)abs(bits), G_BYTE_ORDER == G_LITTLE_ENDIAN};
    const gint64 bytes = (gint64)stored_bytes(stored, size[0]) * size[1];
    const guint first = file->pages->len;

    if (!compressed && (double)size[2] * (double)size[1] * (double)stored_bytes(stored, size[0]) >
                           (double)(file->seen.st_size - start)) {
        refuse_file(file, "the file is cut short: header %d lacks samples", header);
        return;
    }
    const Page page = {size[0],
                       size[1],
                       1,
                       scaled || compressed ? (Stored){FLOATING, 32, FALSE} : stored,
                       .cheap_rows = !compressed,
                       .offset = start};
    add_plain_pages(file, page, size[2], compressed ? 0 : bytes);
    for (guint i = first; i < file->pages->len; i++) {
        Page *added = &g_array_index(file->pages, Page, i);
        added->place = is_offset_word(added) ? added->offset : (gint64)(i - first) * MOST_HEADERS + header;
        added->offset = scaled || compressed || words ? -1 : added->offset;
    }
}

static void index_fits(BfTask *task, InputFile *file, int descriptor G_GNUC_UNUSED)
{
    g_autoptr(GRecMutexLocker) locker = lock_library();
    fitsfile *fits = NULL;
    LONGLONG end = 0;
    int status = 0, type = 0;

    fits_open_diskfile(&fits, file->path, READONLY, &status);
    for (int header = 1; !status && !file->fault && !bf_failed(task) && end < file->seen.st_size; header++) {
        if (fits_movabs_hdu(fits, header, NULL, &status) == 0 && fits_get_hdu_type(fits, &type, &status) == 0 &&
            type == IMAGE_HDU)
            add_images(file, fits, header, &status);
        fits_get_hduaddrll(fits, NULL, NULL, &end, &status);
    }
    /* Filling after the last unit reads as an end too, but a header that was cut short does not. */
    g_autofree char *fault = close_fits(fits, status == END_OF_FILE && file->pages->len ? 0 : status);
    if (fault)
        refuse_file(file, "%s", fault);
}

static void read_offset_words(BfTask *task, const InputFile *file, int descriptor, Page page, const Rows *rows)
{
    page.offset = page.place;
    read_plain(task, file->path, descriptor, &page, rows);
    for (gint64 i = 0; rows->sample == BF_U16 && i < rows->count * page.width; i++)
        ((guint16 *)rows->data)[i] ^= 0x8000;
    for (gint64 i = 0; rows->sample == BF_F32 && i < rows->count * page.width; i++)
        ((float *)rows->data)[i] += ((float *)rows->data)[i] < 32768 ? 32768 : -32768;
}

static void decode_fits(BfTask *task, const InputFile *file, int descriptor, const Page *page, const Rows *rows)
{
    if (is_offset_word(page)) {
        read_offset_words(task, file, descriptor, *page, rows);
        return;
    }
    g_autoptr(GRecMutexLocker) locker = lock_library();
    const long plane = page->place / MOST_HEADERS + 1;
    long first[] = {1, rows->first + 1, plane}, step[] = {1, rows->step, 1};
    long last[] = {page->width, first[1] + (rows->count - 1) * rows->step, plane};
    fitsfile *fits = NULL;
    int status = 0;

    if (fits_open_diskfile(&fits, file->path, READONLY, &status) == 0 &&
        fits_movabs_hdu(fits, (int)(page->place % MOST_HEADERS), NULL, &status) == 0)
        fits_read_subset(fits, TFLOAT, first, last, step, NULL, rows->data, &(int){0}, &status);
    g_autofree char *fault = close_fits(fits, status);
    if (fault)
        bf_fail(task, BF_ERROR_INPUT, "%s: %s", file->path, fault);
}

const Reader fits_reader = {TYPE_FITS, (const char *const[]){".fits", ".fit", ".fts", ".fz", NULL}, index_fits,
                            decode_fits};
