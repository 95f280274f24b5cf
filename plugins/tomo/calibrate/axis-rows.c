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
        for (int x = -margin; x < width + margin; x++)
            padded[x + margin] = smooth[CLAMP(x, 0, width - 1)];
        for (int x = 0; x < width; x++)
            smooth[x] = (in[x - margin] + in[x + margin] + 4 * (in[x - step] + in[x + step]) + 6 * in[x]) / 16;
        for (int x = 0; x < width; x++)
            slopes[x] = smooth[MIN(x + 1, width - 1)] - smooth[MAX(x - 1, 0)];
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

    *transform = (Transform){length, g_new(float complex, length), g_new(float complex, length)};
    for (int k = 0; k < length; k++)
        transform->roots[k] = (float complex)cexp(-2 * G_PI * I * k / length);
    return transform;
}

void transform_free(Transform *transform)
{
    g_free(transform->roots);
    g_free(transform->work);
    g_free(transform);
}

static void forward(Transform *transform)
{
    const int length = transform->length;
    float complex *data = transform->work;

    for (int i = 1, j = 0; i < length; i++) {
        int bit = length / 2;
        for (; j & bit; bit /= 2)
            j ^= bit;
        j |= bit;
        if (i < j) {
            const float complex kept = data[i];
            data[i] = data[j];
            data[j] = kept;
        }
    }
    for (int half = 1, stride = length / 2; half < length; half *= 2, stride /= 2)
        for (int start = 0; start < length; start += 2 * half)
            for (int k = 0; k < half; k++) {
                const float complex turned = transform->roots[(gsize)k * stride] * data[start + half + k];
                data[start + half + k] = data[start + k] - turned;
                data[start + k] += turned;
            }
}

void transform_rows(Transform *transform, const float *a, const float *b, int width, float complex *of_a,
                    float complex *of_b)
{
    const int length = transform->length;
    float complex *both = transform->work;

    for (int x = 0; x < length; x++)
        both[x] = x < width ? a[x] + I * b[x] : 0;
    forward(transform);
    for (int k = 0; k <= length / 2; k++) {
        const float complex other = conjf(both[(length - k) & (length - 1)]);
        of_a[k] = (both[k] + other) * 0.5F;
        of_b[k] = (both[k] - other) * (-0.5F * I);
    }
}

void transform_back(Transform *transform, const float complex *spectrum, float *row, int count)
{
    const int length = transform->length;

    for (int k = 0; k < length; k++)
        transform->work[k] = k <= length / 2 ? conjf(spectrum[k]) : spectrum[length - k];
    forward(transform);
    for (int x = 0; x < count; x++)
        row[x] = crealf(transform->work[x]) / (float)length;
}
