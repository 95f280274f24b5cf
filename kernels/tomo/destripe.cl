/* destripe-mean and destripe-wavelet: a sinogram loses the detail of its slowest cosines along the views. */
#include "beamflow.cl"
#include "tomo/destripe-change.cl"
#include "tomo/median.cl"

#define MIRRORED(name, x) BF_AT(name, bf_address(x, name##_view.width, BF_ADDRESS_MIRROR), y)

float cosine(int order, int view, int views)
{
    return order ? cospi(order * (view + 0.5f) / views) : 1;
}

/* Row n gets the amplitude of cosine n, times the share of it that is to go. */
kernel void to_cosines(BF_IN(in), BF_OUT(cosines), float sigma)
{
    BF_EACH_PIXEL(cosines);
    const float sigmas = 0.5f * y / sigma;
    float sum = 0;

    for (int view = 0; view < in_view.height; view++)
        sum += BF_AT(in, x, view) * cosine(y, view, in_view.height);
    BF_AT(cosines, x, y) = sum * (y ? 2 : 1) / in_view.height * exp(-0.5f * sigmas * sigmas);
}

/* Analysis and synthesis without the details, for Daubechies' wavelet with four vanishing moments and
 * averaged over all shifts. The taps are the autocorrelation of its low-pass filter. */
kernel void drop_wavelet_level(BF_IN(in), BF_OUT(out), int stride)
{
    BF_EACH_PIXEL(out);
    const float odd_taps[] = {1225, -245, 49, -5};
    float sum = 2048 * BF_AT(in, x, y);

    for (int i = 0; i < 4; i++)
        sum += odd_taps[i] * (MIRRORED(in, x - (2 * i + 1) * stride) + MIRRORED(in, x + (2 * i + 1) * stride));
    BF_AT(out, x, y) = sum / 4096;
}

/* The median of the means of opposite columns. Unlike a plain median, it finds stripes on a slope. */
kernel void smooth_by_median(BF_IN(in), BF_OUT(out), int radius)
{
    BF_EACH_PIXEL(out);
    float means[128];

    for (int i = 0; i <= radius; i++)
        means[i] = 0.5f * (MIRRORED(in, x - i) + MIRRORED(in, x + i));
    BF_AT(out, x, y) = median_of(means, radius + 1);
}

kernel void subtract_details(BF_IN(in), BF_IN(cosines), BF_IN(coarse), BF_OUT(out))
{
    BF_EACH_PIXEL(out);
    float stripe = 0;

    for (int order = 0; order < cosines_view.height; order++)
        stripe += (BF_AT(cosines, x, order) - BF_AT(coarse, x, order)) * cosine(order, y, out_view.height);
    BF_AT(out, x, y) = BF_AT(in, x, y) - stripe;
}
