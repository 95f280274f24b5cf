/* Uncompressed TIFF. libtiff writes pages only in order and from one thread, so we lay the file out
 * ourselves: the header and first directory, all pixels back to back, the other directories, the description. */
#include "common/tiff-open.h"
#include "io/files.h"
#include "writer.h"

#include <errno.h>
#include <math.h>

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

/* The fractions and shorts that classic directories point to end the front. */
enum { RESOLUTIONS_AT = FRONT - 28, BITS_AT = FRONT - 12, FORMATS_AT = FRONT - 6 };

/* Pixels a centimetre along an axis, as a fraction whose parts any reader can hold. */
static gboolean resolution_of(const ImageFormat *format, int axis, guint32 fraction[2])
{
    const double pixels = 0.01 / format->info->voxel_size[axis];

    if (!(pixels > 1e-6 && pixels < 2e9))
        return FALSE;
    fraction[1] = (guint32)pow(10, floor(log10(2e9 / MAX(pixels, 1))));
    fraction[0] = (guint32)lround(pixels * fraction[1]);
    return TRUE;
}

static gboolean has_resolution(const ImageFormat *format)
{
    guint32 fraction[2];
    return resolution_of(format, 0, fraction) && resolution_of(format, 1, fraction);
}

static void put_resolution(Block *block, const ImageFormat *format, int axis)
{
    guint32 fraction[2] = {0, 0};

    resolution_of(format, axis, fraction);
    put_number(block, fraction[0], 4);
    put_number(block, fraction[1], 4);
}

static void put_resolution_tag(Block *block, const ImageFormat *format, int axis)
{
    put_pointer(block, axis ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, RESOLUTIONS_AT + 8 * axis);
    /* BigTIFF has room for it in the entry. */
    if (block->big) {
        block->used -= 8;
        put_resolution(block, format, axis);
    }
}

/* Where all that follows the pixels lies. */
typedef struct {
    gint64 second, text; /* directory; description */
    gsize text_bytes;    /* with its NUL; 0 if there is none */
} Back;

static Back back_of(const ImageFormat *format, gint64 images, const char *text)
{
    const gint64 second = (FRONT + images * image_bytes(format) + 7) / 8 * 8;
    return (Back){second, second + (images - 1) * DIRECTORY, *text ? strlen(text) + 1 : 0};
}

static void put_directory(Block *block, const ImageFormat *format, gint64 index, gint64 images, const Back *back)
{
    const gboolean text = index == 0 && back->text_bytes, scaled = has_resolution(format);
    const int wide = block->big ? TIFF_LONG8 : TIFF_LONG;

    put_number(block, 11 + text + 3 * scaled, block->big ? 8 : 2);
    put_tag(block, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, format->width);
    put_tag(block, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, format->height);
    put_channels_tag(block, TIFFTAG_BITSPERSAMPLE, format->channels, format->bits, BITS_AT);
    put_tag(block, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    put_tag(block, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1,
            format->channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    if (text)
        put_pointer(block, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, back->text_bytes, back->text);
    put_tag(block, TIFFTAG_STRIPOFFSETS, wide, 1, FRONT + index * image_bytes(format));
    put_tag(block, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, format->channels);
    put_tag(block, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, format->height);
    put_tag(block, TIFFTAG_STRIPBYTECOUNTS, wide, 1, image_bytes(format));
    for (int axis = 0; scaled && axis < 2; axis++)
        put_resolution_tag(block, format, axis);
    put_tag(block, TIFFTAG_PLANARCONFIG, TIFF_SHORT, 1, PLANARCONFIG_CONTIG);
    if (scaled)
        put_tag(block, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_CENTIMETER);
    put_channels_tag(block, TIFFTAG_SAMPLEFORMAT, format->channels, sample_format(format), FORMATS_AT);
    put_offset(block, index + 1 < images ? back->second + index * DIRECTORY : 0);
}

static void add_number(GString *text, const char *key, double number)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(text, "%s=%s\n", key, g_ascii_formatd(digits, sizeof digits, "%.9g", number));
}

/* A description is ASCII, with a line for each key. */
static void add_text(GString *text, const char *key, const char *value)
{
    g_autofree char *escaped = g_strescape(value, "\"");
    g_string_append_printf(text, "%s=%s\n", key, escaped);
}

/* In ImageJ's words, so that it shows lengths, and the values behind the levels: a straight line c0 + c1 * level. */
static char *description_of(const ImageFormat *format, gint64 images)
{
    const BfStreamInfo *info = format->info;
    GString *text = g_string_new(NULL);

    if (!format->has_range && !has_resolution(format) && !info->unit && !info->provenance)
        return g_string_free(text, FALSE);
    /* ImageJ's own stacks never have colours of more than 8 bits, and it fails on one that claims to be its own. */
    if (format->channels == 1 || format->bits == 8)
        g_string_append_printf(text, "ImageJ=1.11a\nimages=%ld\n", images);
    if (format->has_range) {
        g_string_append(text, "cf=0\n");
        add_number(text, "c0", format->minimum);
        add_number(text, "c1", ((double)format->maximum - format->minimum) / (exp2(format->bits) - 1));
    }
    if (format->has_range || info->unit)
        add_text(text, "vunit", info->unit ? info->unit : "value");
    if (format->has_range) {
        add_number(text, "minimum", format->minimum);
        add_number(text, "maximum", format->maximum);
    }
    if (has_resolution(format))
        g_string_append_printf(text, "slices=%ld\nunit=cm\n", images);
    if (has_resolution(format) && info->voxel_size[2] > 0)
        add_number(text, "spacing", 100 * info->voxel_size[2]);
    if (info->provenance)
        add_text(text, "provenance", info->provenance);
    return g_string_free(text, FALSE);
}

static int write_front(const OutputFile *file, const ImageFormat *format, gboolean big, const Back *back)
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
    put_directory(&block, format, 0, file->images, back);
    block.used = RESOLUTIONS_AT;
    put_resolution(&block, format, 0);
    put_resolution(&block, format, 1);
    for (int i = 0; i < 6; i++)
        put_number(&block, i < 3 ? format->bits : sample_format(format), 2);
    return write_all(file->descriptor, bytes, FRONT, 0);
}

static int commit(const Writing *writing)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    const gint64 images = file->images;
    g_autofree char *text = description_of(format, images);
    const Back back = back_of(format, images, text);
    const gboolean needs_big = back.text + back.text_bytes + DIRECTORY > G_MAXUINT32;
    /* ImageJ cannot open BigTIFF, so by default it is used only where it must be. */
    const gboolean big = bf_is_set(task, "tiff-bigtiff") ? bf_int(task, "tiff-bigtiff") != 0 : needs_big;

    if (needs_big && !big) {
        bf_fail(task, BF_ERROR_OUTPUT, "%s: more than 4 GiB need tiff-bigtiff=true", file->path);
        return EFBIG;
    }
    int code = write_front(file, format, big, &back);
    for (gint64 i = 1; i < images && code == 0; i++) {
        guint8 bytes[DIRECTORY] = {0};
        put_directory(&(Block){bytes, 0, big}, format, i, images, &back);
        code = write_all(file->descriptor, bytes, DIRECTORY, back.second + (i - 1) * DIRECTORY);
    }
    code = code ? code : write_all(file->descriptor, text, back.text_bytes, back.text);
    return code ? code : flat_commit(writing);
}

static guint32 tag_of(TIFF *tiff, guint32 tag, gboolean is_short)
{
    guint16 narrow = 0;
    guint32 wide = 0;

    TIFFGetFieldDefaulted(tiff, tag, is_short ? (void *)&narrow : (void *)&wide);
    return narrow + wide;
}

/* Whether the page is as `commit` would have written it. */
static gboolean is_our_page(TIFF *tiff, const ImageFormat *format, gint64 index)
{
    return tag_of(tiff, TIFFTAG_IMAGEWIDTH, FALSE) == format->width &&
           tag_of(tiff, TIFFTAG_IMAGELENGTH, FALSE) == format->height &&
           (int)tag_of(tiff, TIFFTAG_BITSPERSAMPLE, TRUE) == format->bits &&
           (int)tag_of(tiff, TIFFTAG_SAMPLEFORMAT, TRUE) == sample_format(format) &&
           tag_of(tiff, TIFFTAG_COMPRESSION, TRUE) == COMPRESSION_NONE && !TIFFIsByteSwapped(tiff) &&
           !TIFFIsTiled(tiff) && (gint64)TIFFGetStrileOffset(tiff, 0) == FRONT + index * image_bytes(format) &&
           (gint64)TIFFGetStrileByteCount(tiff, 0) == image_bytes(format);
}

static gint64 count_old(const Writing *writing, gint64 bytes)
{
    TIFF *tiff = tiff_open_quietly(writing->file->path);
    const char *found = "";
    gint64 images = 0;

    if (!tiff)
        return -1;
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &found);
    g_autofree char *text = g_strdup(found);
    gboolean ok = is_our_page(tiff, writing->format, images++);
    while (ok && !TIFFLastDirectory(tiff))
        ok = TIFFReadDirectory(tiff) && is_our_page(tiff, writing->format, images++);
    TIFFClose(tiff);
    g_autofree char *expected = description_of(writing->format, images);
    return ok && g_str_equal(text, expected) && bytes >= FRONT + images * image_bytes(writing->format) ? images : -1;
}

WRITER(tiff, .endings = (const char *const[]){".tif", ".tiff", NULL}, .front = FRONT, FLAT_FILE, .commit = commit,
       .count_old = count_old, .copy_old = flat_copy_old);
