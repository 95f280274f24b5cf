/* Smoothing and transforming the few rows that find-axis compares. */
#include "axis.h"
#include "common/spectra.h"

#include <math.h>

double scale_sigma(int scale)
{
    return sqrt(((4 << 2 * scale) - 1) / 3.0);
}

/* The binomial kernel 1 4 6 4 1, with its taps twice as far apart at each scale. */
void next_slopes(const Band *band, int scale, float *smooth, float *slopes)
{
    const int width = band->width, step = 1 << scale, margin = 2 * step;
    g_autofree float *padded = g_new(float, width + 2 * margin);
    const float *in = padded + margin;

    for (int view = 0; view < band->count; view++, smooth += width, slopes += width) {
        memcpy(padded + margin, smooth, sizeof(float) * width);
        for (int x = 0; x < margin; x++) {
            padded[x] = smooth[0];
            padded[margin + width + x] = smooth[width - 1];
        }
        for (int x = 0; x < width; x++)
            smooth[x] = (in[x - margin] + in[x + margin] + 4 * (in[x - step] + in[x + step]) + 6 * in[x]) / 16;
        for (int x = 1; x < width - 1; x++)
            slopes[x] = smooth[x + 1] - smooth[x - 1];
        slopes[0] = smooth[MIN(1, width - 1)] - smooth[0];
        slopes[width - 1] = smooth[width - 1] - smooth[MAX(width - 2, 0)];
    }
}

double taper(double x, double left, double right, int scale)
{
    const double sigma = scale_sigma(scale), t = (MIN(x - left, right - x) - 1 - sigma) / (2 * sigma + 1);
    return t <= 0 ? 0 : t >= 1 ? 1 : t * t * (3 - 2 * t);
}

void blend_rows(const Blend *blend, const float *rows, int width, float *out)
{
    memset(out, 0, sizeof(float) * width);
    for (int i = 0; i < blend->count; i++)
        for (int x = 0; x < width; x++)
            out[x] += (float)blend->weight[i] * rows[(gsize)blend->view[i] * width + x];
}

/* The device's FFT would take longer to plan than all these rows take here. */
Transform *transform_new(int width)
{
    Transform *transform = g_new(Transform, 1);
    const int length = (int)power_of_two(2 * (gint64)width);

    *transform = (Transform){length, .places = g_new(int, length), .real = g_new(float, 4L * length)};
    transform->imaginary = transform->real + length;
    transform->cosines = transform->imaginary + length;
    transform->sines = transform->cosines + length;
    transform->places[0] = 0;
    for (int x = 1; x < length; x++)
        transform->places[x] = transform->places[x / 2] / 2 + x % 2 * (length / 2);
    for (int k = length - 1; k > 0; k--) {
        /* Each stage has every other root of the next. */
        const double angle = -2 * G_PI * (k - length / 2.0) / length;
        transform->cosines[k] = 2 * k < length ? transform->cosines[2 * k] : (float)cos(angle);
        transform->sines[k] = 2 * k < length ? transform->sines[2 * k] : (float)sin(angle);
    }
    return transform;
}

void transform_free(Transform *transform)
{
    g_free(transform->places);
    g_free(transform->real);
    g_free(transform);
}

static inline void butterflies(const Transform *transform, int half, float *restrict real, float *restrict imaginary)
{
    const float *cosines = transform->cosines + half, *sines = transform->sines + half;

    for (int k = 0; k < half; k++) {
        const float x = cosines[k] * real[half + k] - sines[k] * imaginary[half + k];
        const float y = cosines[k] * imaginary[half + k] + sines[k] * real[half + k];
        real[half + k] = real[k] - x;
        imaginary[half + k] = imaginary[k] - y;
        real[k] += x;
        imaginary[k] += y;
    }
}

static inline void stage(const Transform *transform, int half)
{
    for (int start = 0; start < transform->length; start += 2 * half)
        butterflies(transform, half, transform->real + start, transform->imaginary + start);
}

/* Of what put() has placed. With a constant size, the compiler unrolls the short stages. */
static void forward(const Transform *transform)
{
    stage(transform, 1);
    for (int half = 2; half < transform->length; half *= 2) {
        if (half == 2)
            stage(transform, 2);
        else if (half == 4)
            stage(transform, 4);
        else
            stage(transform, half);
    }
}

static void put(Transform *transform, int index, float real, float imaginary)
{
    transform->real[transform->places[index]] = real;
    transform->imaginary[transform->places[index]] = imaginary;
}

void transform_rows(Transform *transform, const float *a, const float *b, int width, float complex *of_a,
                    float complex *of_b)
{
    const int length = transform->length;
    const float *real = transform->real, *imaginary = transform->imaginary;

    for (int x = 0; x < length; x++)
        put(transform, x, x < width ? a[x] : 0, x < width ? b[x] : 0);
    forward(transform);
    for (int k = 0; k <= length / 2; k++) {
        const int other = (length - k) & (length - 1);
        of_a[k] = CMPLXF((real[k] + real[other]) / 2, (imaginary[k] - imaginary[other]) / 2);
        of_b[k] = CMPLXF((imaginary[k] + imaginary[other]) / 2, (real[other] - real[k]) / 2);
    }
}

void transform_back(Transform *transform, const float complex *spectrum, float *row, int count)
{
    const int length = transform->length;

    for (int k = 0; k < length; k++) {
        const float complex bin = k <= length / 2 ? conjf(spectrum[k]) : spectrum[length - k];
        put(transform, k, crealf(bin), cimagf(bin));
    }
    forward(transform);
    for (int x = 0; x < count; x++)
        row[x] = transform->real[x] / (float)length;
}
