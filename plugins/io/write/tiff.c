/* Uncompressed TIFF. libtiff writes pages only in order and from one thread, so we lay the file out
 * ourselves: the header and first directory, all pixels back to back, then the other directories. */
#include "io/files.h"
#include "writer.h"

#include <errno.h>
#include <tiff.h>

/* Room for the header and a directory, and for a directory alone. */
enum { FRONT = 512, DIRECTORY = 320 };

typedef struct {
    guint8 *bytes;
    gsize used;
    gboolean big;
} Block;

/* In the host's byte order, which the header names. */
static void put_number(Block *block, guint64 number, gsize size)
{
    memcpy(block->bytes + block->used, (guint8 *)&number + (G_BYTE_ORDER == G_BIG_ENDIAN ? 8 - size : 0), size);
    block->used += size;
}

static void put_offset(Block *block, guint64 offset)
{
    put_number(block, offset, block->big ? 8 : 4);
}

static void put_tag(Block *block, int tag, int type, int count, guint64 value)
{
    const gsize size = type == TIFF_SHORT ? 2 : type == TIFF_LONG ? 4 : 8;

    put_number(block, tag, 2);
    put_number(block, type, 2);
    put_offset(block, count);
    const gsize end = block->used + (block->big ? 8 : 4);
    for (int i = 0; i < count; i++)
        put_number(block, value, size);
    block->used = end;
}

/* An entry whose values do not fit into it. */
static void put_pointer(Block *block, int tag, int type, gsize count, gint64 offset)
{
    put_number(block, tag, 2);
    put_number(block, type, 2);
    put_offset(block, count);
    put_offset(block, offset);
}

/* A short for each channel. Three do not fit a classic entry, so they lie at `elsewhere`. */
static void put_channels_tag(Block *block, int tag, int channels, int value, gint64 elsewhere)
{
    if (channels == 1 || block->big)
        put_tag(block, tag, TIFF_SHORT, channels, value);
    else
        put_pointer(block, tag, TIFF_SHORT, channels, elsewhere);
}

static int sample_format(const ImageFormat *format)
{
    return format->bits == 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT;
}

/* The description, and the shorts that classic RGB directories point to, end the front. */
enum { TEXT_AT = 288, BITS_AT = FRONT - 12, FORMATS_AT = FRONT - 6 };

static void put_directory(Block *block, const ImageFormat *format, gint64 index, gint64 next, gsize text)
{
    const int wide = block->big ? TIFF_LONG8 : TIFF_LONG;

    put_number(block, text ? 12 : 11, block->big ? 8 : 2);
    put_tag(block, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, format->width);
    put_tag(block, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, format->height);
    put_channels_tag(block, TIFFTAG_BITSPERSAMPLE, format->channels, format->bits, BITS_AT);
    put_tag(block, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    put_tag(block, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1,
            format->channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (text)
        put_pointer(block, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, text + 1, TEXT_AT);
    put_tag(block, TIFFTAG_STRIPOFFSETS, wide, 1, FRONT + index * image_bytes(format));
    put_tag(block, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, format->channels);
    put_tag(block, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, format->height);
    put_tag(block, TIFFTAG_STRIPBYTECOUNTS, wide, 1, image_bytes(format));
    put_tag(block, TIFFTAG_PLANARCONFIG, TIFF_SHORT, 1, PLANARCONFIG_CONTIG);
    put_channels_tag(block, TIFFTAG_SAMPLEFORMAT, format->channels, sample_format(format), FORMATS_AT);
    put_offset(block, next);
}

/* In ImageJ's words, so that it shows the values behind the levels: a straight line c0 + c1 * level. */
static void describe_range(char *text, const OutputFile *file, const ImageFormat *format)
{
    const double step = ((double)format->maximum - format->minimum) / ((1 << format->bits) - 1);
    char low[G_ASCII_DTOSTR_BUF_SIZE], high[G_ASCII_DTOSTR_BUF_SIZE], slope[G_ASCII_DTOSTR_BUF_SIZE];

    g_snprintf(text, BITS_AT - TEXT_AT,
               "ImageJ=1.11a\nimages=%ld\ncf=0\nc0=%s\nc1=%s\nvunit=value\nminimum=%s\nmaximum=%s\n", file->images,
               g_ascii_formatd(low, sizeof low, "%.9g", format->minimum),
               g_ascii_formatd(slope, sizeof slope, "%.9g", step), low,
               g_ascii_formatd(high, sizeof high, "%.9g", format->maximum));
}

static int write_front(const OutputFile *file, const ImageFormat *format, gboolean big, gint64 second)
{
    guint8 bytes[FRONT] = {0};
    Block block = {bytes, 0, big};

    put_number(&block, G_BYTE_ORDER == G_BIG_ENDIAN ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN, 2);
    put_number(&block, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
    if (big) {
        put_number(&block, 8, 2);
        put_number(&block, 0, 2);
    }
    put_offset(&block, big ? 16 : 8);
    if (format->has_range)
        describe_range((char *)bytes + TEXT_AT, file, format);
    put_directory(&block, format, 0, second, strlen((char *)bytes + TEXT_AT));
    block.used = BITS_AT;
    for (int i = 0; i < 6; i++)
        put_number(&block, i < 3 ? format->bits : sample_format(format), 2);
    return write_all(file->descriptor, bytes, FRONT, 0);
}

static int commit(const Writing *writing)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    const gint64 images = file->images, second = (FRONT + images * image_bytes(format) + 7) / 8 * 8;
    const gboolean needs_big = second + images * DIRECTORY > G_MAXUINT32;
    /* ImageJ cannot open BigTIFF, so by default it is used only where it must be. */
    const gboolean big = bf_is_set(task, "tiff-bigtiff") ? bf_int(task, "tiff-bigtiff") != 0 : needs_big;

    if (needs_big && !big) {
        bf_fail(task, BF_ERROR_OUTPUT, "%s: more than 4 GiB need tiff-bigtiff=true", file->path);
        return EFBIG;
    }
    int code = write_front(file, format, big, images > 1 ? second : 0);
    for (gint64 i = 1; i < images && code == 0; i++) {
        guint8 bytes[DIRECTORY] = {0};
        put_directory(&(Block){bytes, 0, big}, format, i, i + 1 < images ? second + i * DIRECTORY : 0, 0);
        code = write_all(file->descriptor, bytes, DIRECTORY, second + (i - 1) * DIRECTORY);
    }
    return code ? code : flat_commit(writing);
}

WRITER(tiff, .endings = (const char *const[]){".tif", ".tiff", NULL}, .front = FRONT, FLAT_FILE, .commit = commit);
