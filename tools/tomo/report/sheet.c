#include "sheet.h"

#include <math.h>

enum { SIDE = 256, DOT = 3, LABEL = 9 * DOT, GAP = 12, CELLS = 32 };

/* By the weights 1, 4, 6, 4, 1. The two pixels at either end of the direction are not valid. */
static void smooth(const float *from, float *to, gint64 count, gint64 stride)
{
    for (gint64 i = 2 * stride; i < count - 2 * stride; i++)
        to[i] =
            (from[i - 2 * stride] + 4 * from[i - stride] + 6 * from[i] + 4 * from[i + stride] + from[i + 2 * stride]) /
            16;
}

/* A slice is only measured within its circle. */
static gboolean is_inside(const Image *image, gint64 x, gint64 y)
{
    const double across = (2 * (double)x + 1) / (double)image->width - 1,
                 down = (2 * (double)y + 1) / (double)image->height - 1;
    return across * across + down * down < 0.95;
}

double image_sharpness(const Image *image)
{
    const gint64 width = image->width, size = width * image->height;
    g_autofree float *across = g_new0(float, size), *both = g_new0(float, size);
    double sum = 0, squares = 0, count = 0;

    smooth(image->values, across, size, 1);
    smooth(across, both, size, width);
    for (gint64 y = 3; y < image->height - 3; y++) {
        for (gint64 x = 3; x < width - 3; x++) {
            const float *at = both + y * width + x;
            const double right = at[1] - at[-1], down = at[width] - at[-width], square = right * right + down * down;
            if (!is_inside(image, x, y) || !isfinite(square))
                continue;
            sum += sqrt(square);
            squares += square;
            count++;
        }
    }
    return sum > 0 ? sqrt(squares * count) / sum : 0;
}

/* A square, in shares of a slice's longer side, so that it is the same place in slices of any size. */
typedef struct {
    double x, y, side;
} Place;

static gint64 longer_side(const Image *image)
{
    return MAX(image->width, image->height);
}

/* The pixel at that share of the longer side, or NAN. */
static float value_at(const Image *image, double across, double down)
{
    const gint64 x = (gint64)(across * (double)longer_side(image)), y = (gint64)(down * (double)longer_side(image));
    return x < image->width && y < image->height ? image->values[y * image->width + x] : NAN;
}

static void add_differences(const Image *largest, const Image *other, double cells[CELLS][CELLS])
{
    const gint64 side = longer_side(largest);

    for (gint64 y = 0; y < largest->height; y++) {
        for (gint64 x = 0; x < largest->width; x++) {
            const double difference =
                largest->values[y * largest->width + x] -
                value_at(other, ((double)x + 0.5) / (double)side, ((double)y + 0.5) / (double)side);
            if (isfinite(difference) && is_inside(largest, x, y))
                cells[y * CELLS / side][x * CELLS / side] += difference * difference;
        }
    }
}

/* Small slices are magnified by a whole factor. */
static Place find_detail(const Tile *tiles, gint64 count, const Image *largest)
{
    const double side = (double)longer_side(largest);
    double cells[CELLS][CELLS] = {0}, most = -1, pixels = SIDE;
    int top = 0, left = 0;

    while (pixels > side / 2 && pixels > 16)
        pixels /= 2;
    for (gint64 i = 0; i < count; i++)
        if (tiles[i].slice.values)
            add_differences(largest, &tiles[i].slice, cells);
    const int reach = (int)CLAMP(pixels / side * CELLS / 2, 1, CELLS);
    for (int y = 0; y <= CELLS - reach; y++) {
        for (int x = 0; x <= CELLS - reach; x++) {
            double sum = 0;
            for (int i = 0; i < reach * reach; i++)
                sum += cells[y + i / reach][x + i % reach];
            if (sum > most) {
                most = sum;
                top = y;
                left = x;
            }
        }
    }
    const double x = most > 0 ? (left + reach / 2.0) / CELLS * side : (double)largest->width / 2;
    const double y = most > 0 ? (top + reach / 2.0) / CELLS * side : (double)largest->height / 2;
    return (Place){fmax(fmin(round(x - pixels / 2), (double)largest->width - pixels), 0) / side,
                   fmax(fmin(round(y - pixels / 2), (double)largest->height - pixels), 0) / side, pixels / side};
}

/* Writes SIDE x SIDE values: the nearest pixels, or means where the place has more. */
static void sample(const Image *slice, Place place, float *values)
{
    const int each = (int)ceil(place.side * (double)longer_side(slice) / SIDE - 1e-9);
    const double step = place.side / SIDE / each;

    for (int i = 0; i < SIDE * SIDE; i++) {
        const int left = i % SIDE * each, top = i / SIDE * each;
        float sum = 0;
        for (int y = top; y < top + each; y++)
            for (int x = left; x < left + each; x++)
                sum += value_at(slice, place.x + step * (x + 0.5), place.y + step * (y + 0.5));
        values[i] = sum / (float)(each * each);
    }
}

/* The place in every slice, one below the other, from 0 to 1 on one scale. */
static Image sample_all(const Tile *tiles, gint64 count, Place place)
{
    const Image all = image_new(SIDE, SIDE * count);

    for (gint64 i = 0; i < count; i++)
        if (tiles[i].slice.values)
            sample(&tiles[i].slice, place, all.values + i * SIDE * SIDE);
    const Contrast contrast = image_contrast(&all, 0.005);
    for (gint64 i = 0; i < all.width * all.height; i++)
        all.values[i] = (float)((all.values[i] - contrast.low) / (contrast.high - contrast.low));
    return all;
}

static void outline(float *whole, Place place)
{
    const int left = (int)(place.x * SIDE), top = (int)(place.y * SIDE);
    const int right = MIN(left + (int)(place.side * SIDE), SIDE - 1),
              bottom = MIN(top + (int)(place.side * SIDE), SIDE - 1);

    for (int y = top; y <= bottom; y++)
        for (int x = left; x <= right; x++)
            if (y == top || y == bottom || x == left || x == right)
                whole[y * SIDE + x] = (float)((x + y) / 3 % 2);
}

static void add_labels(Image *sheet, gint64 left, gint64 top, const Tile *tile)
{
    const int room = (2 * SIDE - 10 * 4 * DOT) / (4 * DOT);
    char score[G_ASCII_DTOSTR_BUF_SIZE];

    image_label(sheet, left, top + 2L * DOT, DOT, tile->label + MAX((int)strlen(tile->label) - room, 0), 1);
    const char *text = tile->slice.values ? g_ascii_formatd(score, sizeof score, "%.4f", tile->sharpness) : "failed";
    image_label(sheet, left + 2L * SIDE - 4L * DOT * (gint64)strlen(text), top + 2L * DOT, DOT, text, 0.7f);
}

GBytes *sheet_to_png(const Tile *tiles, gint64 count)
{
    const gint64 across = (gint64)ceil(sqrt((double)count / 2)), down = (count - 1) / across + 1;
    const gint64 width = 2 * SIDE + 2 + GAP, height = LABEL + SIDE + GAP;
    const Image *largest = &tiles->slice;

    for (gint64 i = 0; i < count; i++)
        if (tiles[i].slice.values && (!largest->values || longer_side(&tiles[i].slice) > longer_side(largest)))
            largest = &tiles[i].slice;
    const Place place = find_detail(tiles, count, largest);
    g_autofree float *wholes = sample_all(tiles, count, (Place){0, 0, 1}).values;
    g_autofree float *details = sample_all(tiles, count, place).values;
    Image sheet = image_new(across * width + GAP, down * height);
    g_autofree float *values = sheet.values;

    for (gint64 i = 0; i < count; i++) {
        const gint64 left = GAP + i % across * width, top = i / across * height;
        outline(wholes + i * SIDE * SIDE, place);
        for (gint64 y = 0; y < SIDE; y++) {
            float *row = values + (top + LABEL + y) * sheet.width + left;
            memcpy(row, wholes + (i * SIDE + y) * SIDE, sizeof(float) * SIDE);
            memcpy(row + SIDE + 2, details + (i * SIDE + y) * SIDE, sizeof(float) * SIDE);
        }
        add_labels(&sheet, left, top, &tiles[i]);
    }
    return image_to_png(&sheet, (Contrast){0, 1});
}
