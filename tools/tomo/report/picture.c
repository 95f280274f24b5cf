#include "picture.h"

#include <math.h>
#include <png.h>

Image image_new(gint64 width, gint64 height)
{
    const Image image = {width, height, g_new(float, width *height)};

    for (gint64 i = 0; i < width * height; i++)
        image.values[i] = NAN;
    return image;
}

Image image_shrink(const Image *image, gint64 side)
{
    const gint64 across = (image->width - 1) / side + 1, down = (image->height - 1) / side + 1;
    const Image small = image_new(image->width / across, image->height / down);

    for (gint64 y = 0; y < small.height; y++)
        for (gint64 x = 0; x < small.width; x++) {
            float sum = 0;
            for (gint64 v = y * down; v < (y + 1) * down; v++)
                for (gint64 u = x * across; u < (x + 1) * across; u++)
                    sum += image->values[v * image->width + u];
            small.values[y * small.width + x] = sum / (float)(across * down);
        }
    return small;
}

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

Contrast image_contrast(const Image *image, double outliers)
{
    const gint64 size = image->width * image->height, samples = MIN(size, 8191);
    g_autofree float *sorted = g_new0(float, samples);
    gint64 count = 0;

    for (gint64 i = 0; i < samples; i++)
        if (isfinite(image->values[i * size / samples]))
            sorted[count++] = image->values[i * size / samples];
    qsort(sorted, count, sizeof *sorted, by_value);
    const gint64 skipped = (gint64)(outliers * (double)count);
    const double low = sorted[skipped], high = sorted[MAX(count - 1 - skipped, 0)];
    return (Contrast){low, high > low ? high : low + 1};
}

void image_label(Image *image, gint64 left, gint64 top, int dot, const char *text, float ink)
{
    /* An octal digit for each row of three dots. */
    static const char known[] = "0123456789.-:,+/_abcdefghijklmnopqrstuvwxyz";
    static const int shapes[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717, 000002,
                                 000700, 002020, 000024, 002720, 011244, 000007, 025755, 065656, 034443, 065556, 074647,
                                 074644, 034553, 055755, 072227, 011152, 055655, 044447, 057755, 065555, 025552, 065644,
                                 025563, 065655, 034216, 072222, 055557, 055552, 055775, 055255, 055222, 071247};

    for (; *text; text++, left += 4L * dot) {
        const char *found = strchr(known, g_ascii_tolower(*text));
        const int shape = found ? shapes[found - known] : 0;
        for (int y = 0; y < 5 * dot && top + y < image->height; y++)
            for (int x = 0; x < 3 * dot && left + x < image->width; x++)
                if (shape >> (14 - 3 * (y / dot) - x / dot) & 1)
                    image->values[(top + y) * image->width + left + x] = ink;
    }
}

GBytes *image_to_png(const Image *image, Contrast contrast)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)image->width,
                     .height = (png_uint_32)image->height,
                     .format = PNG_FORMAT_GRAY,
                     .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    g_autofree guint8 *levels = g_malloc(image->width * image->height);
    void *bytes = g_malloc(size);

    for (gint64 i = 0; i < image->width * image->height; i++) {
        const double level = 256 * (image->values[i] - contrast.low) / (contrast.high - contrast.low);
        levels[i] = level > 0 ? (guint8)MIN(level, 255) : 0;
    }
    png_image_write_to_memory(&png, bytes, &size, FALSE, levels, 0, NULL);
    return g_bytes_new_take(bytes, size);
}
