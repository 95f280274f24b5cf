/* TIFF through libtiff. Uncompressed pages are only located here. */
#include "codecs.h"
#include "common/tiff-open.h"
#include "imagej.h"
#include "reader.h"

#include <unistd.h>

/* Strips of more rows would be decoded again by too many parts. */
enum { CHEAP_STRIP = 16 };

typedef struct {
    TIFF *tiff;
    const InputFile *file;
    char *complaint; /* libtiff's first error */
} Tiff;

static int note_error(TIFF *tiff G_GNUC_UNUSED, void *data, const char *module G_GNUC_UNUSED, const char *format,
                      va_list args)
{
    Tiff *handle = data;
    if (!handle->complaint)
        handle->complaint = g_strdup_vprintf(format, args);
    return 1;
}

/* No mapping, as a file that shrinks would end the process; and strips as the file has them. */
static gboolean open_tiff(Tiff *handle, const InputFile *file, int descriptor)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();

    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, handle);
    /* Detectors' private tags draw a warning on every page. */
    TIFFOpenOptionsSetWarningHandlerExtR(options, tiff_say_nothing, NULL);
    handle->file = file;
    lseek(descriptor, 0, SEEK_SET);
    handle->tiff = TIFFFdOpenExt(descriptor, file->path, "rmc", options);
    TIFFOpenOptionsFree(options);
    /* An error about one tag does not keep libtiff from reading the page. */
    if (handle->tiff)
        g_clear_pointer(&handle->complaint, g_free);
    return handle->tiff != NULL;
}

/* Returns what went wrong unless `ok`. */
static char *close_tiff(Tiff *handle, gboolean ok)
{
    g_autofree char *complaint = handle->complaint;

    g_clear_pointer(&handle->tiff, TIFFCleanup);
    return ok ? NULL
              : g_strconcat("damaged or no TIFF file: ", complaint ? complaint : "its pixels cannot be decoded", NULL);
}

static guint32 long_tag(TIFF *tiff, guint32 tag)
{
    guint32 value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static guint16 short_tag(TIFF *tiff, guint32 tag)
{
    guint16 value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static gint64 rows_in_piece(TIFF *tiff)
{
    const guint32 rows = long_tag(tiff, TIFFIsTiled(tiff) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    return CLAMP(rows, 1, MAX(long_tag(tiff, TIFFTAG_IMAGELENGTH), 1));
}

/* The most bytes that one byte of a file can stand for. */
static double best_ratio(TIFF *tiff)
{
    switch (short_tag(tiff, TIFFTAG_COMPRESSION)) {
    case COMPRESSION_NONE:
        return 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_LZW:
        return 4096;
    default:
        return 1 << 20;
    }
}

static gboolean is_deflated(TIFF *tiff)
{
    const guint16 compression = short_tag(tiff, TIFFTAG_COMPRESSION);
    return compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
}

static gsize piece_bytes(TIFF *tiff)
{
    return TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
}

/* Checks that the file holds every strip or tile, and sees whether they form one plain run. */
static void locate_pixels(InputFile *file, TIFF *tiff, Page *page)
{
    const guint64 size = file->seen.st_size, start = TIFFGetStrileOffset(tiff, 0);
    const guint32 pieces = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    const guint64 row = stored_bytes(page->stored, page->width), strip = row * rows_in_piece(tiff);
    gboolean plain = !TIFFIsTiled(tiff) && page->planes == 1 &&
                     short_tag(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                     short_tag(tiff, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB;
    const double claimed = TIFFIsTiled(tiff) ? (double)TIFFTileSize64(tiff) * pieces
                                             : (double)row * (double)page->height * (double)page->planes;
    /* Packed samples of interleaved planes share their rows' last bytes. */
    const double slack = (double)page->height * (double)page->planes * (page->planes > 1 && page->stored.bits % 8);
    gboolean whole = claimed - slack <= (double)size * best_ratio(tiff);

    for (guint32 i = 0; i < pieces && whole; i++) {
        const guint64 offset = TIFFGetStrileOffset(tiff, i), bytes = TIFFGetStrileByteCount(tiff, i);
        whole = offset > 0 && bytes > 0 && offset <= size && bytes <= size - offset;
        file->largest_piece = MAX(file->largest_piece, bytes);
        plain &= offset == start + i * strip && bytes >= MIN(strip, row * page->height - i * strip);
    }
    if (!whole)
        refuse_file(file, "the file is cut short: page %u lacks pixels", file->pages->len + 1);
    if (!plain)
        file->scratch = MAX(file->scratch, piece_bytes(tiff) + file->largest_piece);
    page->offset = plain ? (gint64)start : -1;
    page->stored.swapped = plain && TIFFIsByteSwapped(tiff);
    page->cheap_rows = plain || rows_in_piece(tiff) <= CHEAP_STRIP;
}

static void add_page(InputFile *file, TIFF *tiff)
{
    const guint16 format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT), bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE);
    Page page = {
        .width = long_tag(tiff, TIFFTAG_IMAGEWIDTH),
        .height = long_tag(tiff, TIFFTAG_IMAGELENGTH),
        .planes = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL),
        .stored = {format == SAMPLEFORMAT_IEEEFP ? FLOATING
                   : format == SAMPLEFORMAT_INT  ? SIGNED
                                                 : UNSIGNED,
                   (guint8)MIN(bits, 255), FALSE},
        .place = (gint64)TIFFCurrentDirOffset(tiff),
    };

    if (format > SAMPLEFORMAT_VOID || !stored_is_supported(page.stored))
        refuse_file(file, "%s%u-bit samples are not supported", format > SAMPLEFORMAT_VOID ? "complex " : "", bits);
    else if (file->pages->len >= MOST_IMAGES)
        refuse_file(file, "its images exceed the limit of %d in a file", MOST_IMAGES);
    else if (page.width == 0 || page.height == 0 || page.planes == 0)
        refuse_file(file, "page %u is empty", file->pages->len + 1);
    else if (!TIFFIsCODECConfigured(short_tag(tiff, TIFFTAG_COMPRESSION)))
        refuse_file(file, "libtiff cannot decode its compression, number %u", short_tag(tiff, TIFFTAG_COMPRESSION));
    else if (short_tag(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
        refuse_file(file, "YCbCr colour is not supported; save it as grey or RGB");
    else
        locate_pixels(file, tiff, &page);
    g_array_append_val(file->pages, page);
}

static gint64 announced_images(TIFF *tiff)
{
    const char *text = NULL;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text ? imagej_images(text, strlen(text)) : 0;
}

/* Past 4 GB ImageJ writes one directory, and the other images straight after its pixels. */
static void add_imagej_pages(InputFile *file, gint64 images)
{
    Page page = g_array_index(file->pages, Page, 0);
    const gint64 bytes = (gint64)stored_bytes(page.stored, page.width) * page.height;

    if (page.offset < 0 || images > (file->seen.st_size - page.offset) / bytes) {
        refuse_file(file, "the file is cut short: its description announces %ld images", images);
        return;
    }
    page.offset += bytes;
    add_plain_pages(file, page, images - 1, bytes);
}

static void index_tiff(BfTask *task, InputFile *file, int descriptor)
{
    Tiff handle = {0};
    gboolean ok = open_tiff(&handle, file, descriptor);
    const gint64 images = ok ? announced_images(handle.tiff) : 0;

    while (ok && !file->fault && !bf_failed(task)) {
        if (!(long_tag(handle.tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE))
            add_page(file, handle.tiff);
        if (TIFFLastDirectory(handle.tiff))
            break;
        ok = TIFFReadDirectory(handle.tiff);
    }
    g_autofree char *fault = close_tiff(&handle, ok);
    if (fault)
        refuse_file(file, "%s", fault);
    if (!file->fault && file->pages->len == 1 && images > 1)
        add_imagej_pages(file, images);
}

/* libtiff stops inflating when its buffer is full, and so takes damage that lengthens a stream for good.
 * This reaches the checksum. Returns the bytes in `buffer`, or -1. */
static gssize inflate_piece(BfTask *task, Tiff *handle, guint32 piece, guint8 *buffer)
{
    TIFF *tiff = handle->tiff;
    const tmsize_t size = (tmsize_t)TIFFGetStrileByteCount(tiff, piece);
    guint8 *raw = read_buffer(task, SPARE_BUFFER, handle->file->largest_piece);

    if (!raw || (gsize)size > handle->file->largest_piece ||
        (TIFFIsTiled(tiff) ? TIFFReadRawTile : TIFFReadRawStrip)(tiff, piece, raw, size) != size)
        return -1;
    if (short_tag(tiff, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB)
        TIFFReverseBits(raw, size);
    const gssize made = unpack_deflate((Packed){raw, size, buffer, piece_bytes(tiff)});
    if (made < 0 && !handle->complaint)
        handle->complaint = g_strdup("its deflated pixels do not pass their check");
    return made;
}

/* Gives what libtiff does: samples in our byte order, with the predictor undone. */
static gssize load_piece(BfTask *task, Tiff *handle, guint32 piece, gint64 pitch, gint64 together, void *buffer)
{
    TIFF *tiff = handle->tiff;

    if (is_deflated(tiff)) {
        const gssize made = inflate_piece(task, handle, piece, buffer);
        const guint16 predictor = short_tag(tiff, TIFFTAG_PREDICTOR);
        const gboolean as_is = predictor == PREDICTOR_NONE && !TIFFIsByteSwapped(tiff);
        /* What detectors write is not worth inflating twice. */
        const gboolean differences = predictor == PREDICTOR_HORIZONTAL && !TIFFIsByteSwapped(tiff) &&
                                     short_tag(tiff, TIFFTAG_BITSPERSAMPLE) == 16;
        for (gint64 row = 0; differences && row < made / pitch; row++) {
            guint16 *samples = (guint16 *)buffer + row * pitch / 2;
            for (gint64 i = together; i < pitch / 2; i++)
                samples[i] += samples[i - together];
        }
        if (made < 0 || as_is || differences)
            return made;
    }
    return (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, piece, buffer, -1);
}

/* Decodes the strip or tile at (x, y) of one plane, or of all if they are interleaved. */
static gboolean decode_piece(BfTask *task, Tiff *handle, const Page *page, const Rows *rows, gint64 x, gint64 y,
                             gint64 plane, char *buffer)
{
    TIFF *tiff = handle->tiff;
    const gboolean tiled = TIFFIsTiled(tiff);
    const gint64 together = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : page->planes;
    const gint64 columns = tiled ? MIN(long_tag(tiff, TIFFTAG_TILEWIDTH), page->width - x) : page->width;
    const gint64 pitch = tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    const gint64 end = MIN(y + rows_in_piece(tiff), page->height);
    gint64 row = y > rows->first ? (y - rows->first + rows->step - 1) / rows->step : 0;

    if (row >= rows->count || rows->first + row * rows->step >= end)
        return TRUE;
    const guint32 piece = tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
    if (load_piece(task, handle, piece, pitch, together, buffer) < (end - y) * pitch)
        return FALSE;
    for (; row < rows->count && rows->first + row * rows->step < end; row++)
        for (gint64 z = 0; z < together; z++)
            decode_samples(buffer + (rows->first + row * rows->step - y) * pitch, page->stored, z, together, columns,
                           (char *)rows->data +
                               (((plane + z) * rows->count + row) * page->width + x) * bf_sample_size(rows->sample),
                           rows->sample);
    return TRUE;
}

static void decode_tiff(BfTask *task, const InputFile *file, int descriptor, const Page *page, const Rows *rows)
{
    Tiff handle = {0};
    gboolean ok = open_tiff(&handle, file, descriptor) && ((gint64)TIFFCurrentDirOffset(handle.tiff) == page->place ||
                                                           TIFFSetSubDirectory(handle.tiff, page->place));

    if (ok) {
        TIFF *tiff = handle.tiff;
        const gint64 apart = short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page->planes : 1;
        const gint64 columns = TIFFIsTiled(tiff) ? long_tag(tiff, TIFFTAG_TILEWIDTH) : page->width;
        char *buffer = read_buffer(task, PIECE_BUFFER, piece_bytes(tiff));

        ok = buffer != NULL;
        for (gint64 plane = 0; ok && plane < apart; plane++)
            for (gint64 y = 0; ok && y < page->height; y += rows_in_piece(tiff))
                for (gint64 x = 0; ok && x < page->width; x += columns)
                    ok = decode_piece(task, &handle, page, rows, x, y, plane, buffer);
    }
    g_autofree char *fault = close_tiff(&handle, ok);
    if (fault)
        bf_fail(task, BF_ERROR_INPUT, "%s: %s", file->path, fault);
}

const Reader tiff_reader = {TYPE_TIFF, (const char *const[]){".tif", ".tiff", NULL}, index_tiff, decode_tiff};
