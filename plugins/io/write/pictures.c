/* JPEG and PNG: one image in a file. Both libraries report errors by a long jump. */
#include "writer.h"

#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <unistd.h>

#include <jpeglib.h> /* needs stdio.h first */

typedef gboolean (*Encoder)(BfTask *task, FILE *stream, const ImageFormat *format, guint8 *samples);

static int encode_with(Encoder encoder, BfTask *task, int descriptor, const ImageFormat *format, const void *samples)
{
    const int copy = dup(descriptor);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "wb");

    if (!stream)
        return errno;
    errno = EIO;
    const int code = encoder(task, stream, format, (guint8 *)samples) ? 0 : errno;
    return fclose(stream) != 0 && code == 0 ? errno : code;
}

static void leave_jpeg(j_common_ptr jpeg)
{
    longjmp(*(jmp_buf *)jpeg->client_data, 1);
}

static gboolean to_jpeg(BfTask *task, FILE *stream, const ImageFormat *format, guint8 *samples)
{
    struct jpeg_error_mgr errors;
    jmp_buf failure;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = &failure};

    errors.error_exit = leave_jpeg;
    if (setjmp(failure)) {
        jpeg_destroy_compress(&jpeg);
        return FALSE;
    }
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, stream);
    jpeg.image_width = (JDIMENSION)format->width;
    jpeg.image_height = (JDIMENSION)format->height;
    jpeg.input_components = format->channels;
    jpeg.in_color_space = format->channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, (int)bf_int(task, "jpeg-quality"), TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (gint64 y = 0; y < format->height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){samples + y * format->width * format->channels}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return TRUE;
}

static void leave_png(png_structp png, png_const_charp message G_GNUC_UNUSED)
{
    png_longjmp(png, 1);
}

static gboolean to_png(BfTask *task G_GNUC_UNUSED, FILE *stream, const ImageFormat *format, guint8 *samples)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, leave_png, NULL);
    png_infop info = png_create_info_struct(png);

    if (!png)
        return FALSE;
    if (setjmp(png_jmpbuf(png))) {
        png_destroy_write_struct(&png, &info);
        return FALSE;
    }
    png_init_io(png, stream);
    png_set_IHDR(png, info, (png_uint_32)format->width, (png_uint_32)format->height, format->bits,
                 format->channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(png);
    for (gint64 y = 0; y < format->height; y++)
        png_write_row(png, samples + y * (image_bytes(format) / format->height));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return TRUE;
}

static int put_jpeg(const Writing *writing, Extent whole G_GNUC_UNUSED, const void *samples)
{
    return encode_with(to_jpeg, writing->task, writing->file->descriptor, writing->format, samples);
}

static int put_png(const Writing *writing, Extent whole G_GNUC_UNUSED, const void *samples)
{
    return encode_with(to_png, writing->task, writing->file->descriptor, writing->format, samples);
}

static void require_sides(BfTask *task, const ImageFormat *format, gint64 longest)
{
    if (MAX(format->width, format->height) > longest)
        bf_fail(task, BF_ERROR_PIPELINE, "frames of %ld x %ld exceed this format's %ld pixels a side", format->width,
                format->height, longest);
}

static void describe_jpeg(BfTask *task, ImageFormat *format)
{
    require_sides(task, format, JPEG_MAX_DIMENSION);
    format->bits = 8;
}

static void describe_png(BfTask *task, ImageFormat *format)
{
    if (format->bits == 32 && bf_is_set(task, "bits"))
        bf_fail(task, BF_ERROR_PIPELINE, "PNG holds no floats; set bits to 8 or 16");
    require_sides(task, format, PNG_USER_WIDTH_MAX);
    format->bits = format->bits == 32 ? 8 : format->bits;
}

#define PICTURE .is_picture = TRUE, .open = flat_open, .commit = flat_commit, .abort = flat_close

WRITER(jpeg, .endings = (const char *const[]){".jpg", ".jpeg", NULL}, .describe = describe_jpeg, .put = put_jpeg,
       PICTURE);
WRITER(png, .endings = (const char *const[]){".png", NULL}, .describe = describe_png, .put = put_png, PICTURE);
