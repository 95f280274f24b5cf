/* Compares opposite views about every position of the axis, where they overlap. It compares slopes,
 * which a drifting beam leaves alone, and at all scales, so that neither noise nor fine detail misleads. */
#include "axis.h"

#include <math.h>

static int count_scales(int width)
{
    int scales = 2;
    while (scales < MOST_SCALES && scale_sigma(scales) < width / 40.0)
        scales++;
    return scales;
}

/* Straight lines in the angle hold while the rim moves about as far as the smoothing reaches. */
static int pairs_at(const Band *band, int scale, Pair *pairs)
{
    return opposite_pairs(band->angles, band->count, 3 * scale_sigma(scale) / band->width, pairs);
}

static void compare_at(Mirror *mirror, const Band *band, const float *slopes, int scale, Transform *transform)
{
    const int width = band->width, bins = transform->length / 2 + 1;
    g_autofree float *a = g_new(float, width), *b = g_new(float, width), *weight = g_new(float, width);
    g_autofree float *squares = g_new0(float, width);
    g_autofree float complex *of_a = g_new(float complex, bins), *of_b = g_new(float complex, bins);
    g_autofree float complex *sum = g_new0(float complex, bins);
    Pair pairs[MOST_PAIRS];

    for (int x = 0; x < width; x++)
        weight[x] = (float)taper(x, band->left, band->right - 1, scale);
    mirror->pairs = pairs_at(band, scale, pairs);
    for (int i = 0; i < mirror->pairs; i++) {
        blend_rows(&pairs[i].a, slopes, width, a);
        blend_rows(&pairs[i].b, slopes, width, b);
        for (int x = 0; x < width; x++) {
            squares[x] += weight[x] * (a[x] * a[x] + b[x] * b[x]);
            a[x] *= weight[x];
            b[x] *= weight[x];
        }
        transform_rows(transform, a, b, width, of_a, of_b);
        for (int k = 0; k < bins; k++)
            sum[k] -= 2 * of_a[k] * of_b[k]; /* a mirror turns slopes over */
    }
    mirror->cross[scale] = g_new(float, mirror->positions);
    mirror->energy[scale] = g_new(float, mirror->positions);
    transform_back(transform, sum, mirror->cross[scale], mirror->positions);

    for (int x = 0; x < width; x++)
        mirror->total[scale] += squares[x];
    /* Both share one transform, whose rounding must not drown the smaller. */
    const float unit = (float)MAX(mirror->total[scale] / width, 1e-30);
    for (int x = 0; x < width; x++)
        squares[x] /= unit;
    transform_rows(transform, squares, weight, width, of_a, of_b);
    for (int k = 0; k < bins; k++)
        sum[k] = unit * of_a[k] * of_b[k];
    transform_back(transform, sum, mirror->energy[scale], mirror->positions);
}

/* 1 for mirror images, about 0 for unrelated views, and 0 where the overlap holds next to nothing. */
static double likeness(const Mirror *mirror, int scale, int position)
{
    return mirror->cross[scale][position] /
           (MAX(mirror->energy[scale][position], 0) + 1e-4 * mirror->total[scale] + 1e-20);
}

static int overlap_at(const Mirror *mirror, int position)
{
    return MIN(position, mirror->positions - 1 - position) + 1;
}

/* Fisher's transform, under which likenesses can be added. */
static double evidence(double likeness)
{
    return atanh(0.99 * CLAMP(likeness, -0.3, 1));
}

static double score_at(const Mirror *mirror, int position)
{
    double sum = 0, weights = 0;

    for (int scale = 0; scale < mirror->scales; scale++) {
        /* Few independent samples match by chance. */
        const double sigma = scale_sigma(scale),
                     samples = MAX(overlap_at(mirror, position) / sigma - 6, 0) * mirror->pairs;
        const double weight = samples / (samples + 30);
        /* A half turn is of use only if both ends see much of the sample. */
        const double share = MAX(mirror->energy[scale][position], 0) / (mirror->total[scale] + 1e-20);
        sum += weight * evidence(likeness(mirror, scale, position)) * pow(share, mirror->pairs > 1 ? 0.05 : 0.3);
        weights += weight;
    }
    return sum / (weights + 0.5);
}

void mirror_compare(Mirror *mirror, const Band *band)
{
    const gsize samples = (gsize)band->count * band->width;
    g_autofree float *smooth = g_memdup2(band->rows, sizeof(float) * samples), *slopes = g_new(float, samples);
    g_autoptr(Transform) transform = transform_new(band->width);

    *mirror = (Mirror){.positions = 2 * band->width - 1, .scales = count_scales(band->width)};
    for (int scale = 0; scale < mirror->scales; scale++) {
        next_slopes(band, scale, smooth, slopes);
        compare_at(mirror, band, slopes, scale, transform);
    }
    mirror->score = g_new(float, mirror->positions);
    for (int position = 0; position < mirror->positions; position++) {
        mirror->score[position] = (float)score_at(mirror, position);
        mirror->best = MAX(mirror->best, mirror->score[position]);
    }
    mirror->contrast = sqrt(mirror->total[mirror->scales / 2]);
}

void mirror_clear(Mirror *mirror)
{
    for (int scale = 0; scale < mirror->scales; scale++) {
        g_free(mirror->cross[scale]);
        g_free(mirror->energy[scale]);
    }
    g_free(mirror->score);
    *mirror = (Mirror){0};
}

static int climb(const Mirror *mirror, int scale, int position)
{
    while (position > 1 && likeness(mirror, scale, position - 1) > likeness(mirror, scale, position))
        position--;
    while (position < mirror->positions - 2 &&
           likeness(mirror, scale, position + 1) > likeness(mirror, scale, position))
        position++;
    return position;
}

Estimate mirror_estimate(const Mirror *mirror, int near, int *scale)
{
    const int reach = 4 + mirror->positions / 40; /* as far as a tilt may take it */
    int start = CLAMP(near, 1, mirror->positions - 2);
    double clearest = 4.5; /* standard deviations of chance */
    Estimate estimate = {0};

    for (int position = MAX(near - reach, 1); position <= MIN(near + reach, mirror->positions - 2); position++)
        start = mirror->score[position] > mirror->score[start] ? position : start;
    for (int i = 0; i < mirror->scales; i++) {
        const int top = climb(mirror, i, start);
        const double before = likeness(mirror, i, top - 1), at = likeness(mirror, i, top),
                     after = likeness(mirror, i, top + 1), bend = 2 * at - before - after;
        const double samples = (double)overlap_at(mirror, top) * mirror->pairs / (2.5 * scale_sigma(i));
        const double clarity = evidence(at) * sqrt(samples);
        const gboolean good = at > (mirror->pairs > 1 ? 0.6 : 0.8) && clarity > 4.5;
        if (bend <= 0 || at < 0.25 || abs(top - start) > 4 + 4 * scale_sigma(i) || (!good && clarity <= clearest))
            continue;
        /* The least-squares error, if what does not match gathers in a quarter of the overlap. */
        estimate = (Estimate){(top + peak_offset(before, at, after)) / 2,
                              sqrt(2 * MAX(1 - at, 1e-4) / (bend * samples / 4)) / 2};
        *scale = i;
        clearest = clarity;
        if (good)
            break;
    }
    return estimate;
}

/* The squared difference between `a` and the mirrored `b` around `centre`, but for a straight line. */
static double misfit(const float *a, const float *b, int centre, int position, int radius)
{
    double squares = 0, sum = 0, moment = 0, spread = 0;

    for (int u = -radius; u <= radius; u++) {
        const double difference = a[centre + u] - b[position - centre - u];
        squares += difference * difference;
        sum += difference;
        moment += u * difference;
        spread += (double)u * u;
    }
    return squares - sum * sum / (2 * radius + 1) - moment * moment / spread;
}

Estimate mirror_polish(const Band *band, Estimate estimate, int scale)
{
    const int width = band->width, top = (int)lround(2 * estimate.column), centre = top / 2;
    const int radius = MIN(centre - band->left, band->right - 1 - centre) - 3 - (int)(2 * scale_sigma(scale));
    Pair pairs[MOST_PAIRS];
    const int count = pairs_at(band, scale, pairs);

    if (count < 2 || radius < 16 * scale_sigma(scale))
        return estimate;
    const gsize samples = (gsize)band->count * width;
    g_autofree float *smooth = g_memdup2(band->rows, sizeof(float) * samples), *slopes = g_new(float, samples);
    g_autofree float *a = g_new(float, width), *b = g_new(float, width);
    double fit[3] = {0};

    for (int i = 0; i <= scale; i++)
        next_slopes(band, i, smooth, slopes);
    for (int i = 0; i < count; i++) {
        blend_rows(&pairs[i].a, smooth, width, a);
        blend_rows(&pairs[i].b, smooth, width, b);
        for (int k = 0; k < 3; k++)
            fit[k] -= misfit(a, b, centre, top - 1 + k, radius);
    }
    /* Further than half a column it is led by the background, and not by the sample. */
    const double offset = peak_offset(fit[0], fit[1], fit[2]), column = (top + offset) / 2;
    return fit[0] + fit[2] < 2 * fit[1] && fabs(offset) < 1
               ? (Estimate){column, hypot(estimate.error, (column - estimate.column) / 2)}
               : estimate;
}

gboolean mirror_is_telling(const Band *band, double column)
{
    const int width = band->width, position = (int)lround(2 * column);
    const gsize samples = (gsize)band->count * width;
    g_autofree float *smooth = g_memdup2(band->rows, sizeof(float) * samples), *slopes = g_new(float, samples);
    g_autofree float *a = g_new(float, width), *b = g_new(float, width);
    Pair pairs[MOST_PAIRS];

    for (int scale = 0; scale < count_scales(width); scale++) {
        const int count = pairs_at(band, scale, pairs);
        double mirrored = 0, plain = 0, energy = 0;
        next_slopes(band, scale, smooth, slopes);
        for (int i = 0; i < count; i++) {
            blend_rows(&pairs[i].a, slopes, width, a);
            blend_rows(&pairs[i].b, slopes, width, b);
            for (int x = MAX(position - width + 1, 0); x < width && x <= position; x++) {
                const double weight = taper(x, band->left, band->right - 1, scale) *
                                      taper(position - x, band->left, band->right - 1, scale);
                mirrored += weight * pow(a[x] + b[position - x], 2);
                plain += weight * pow(a[x] - b[x], 2);
                energy += weight * (a[x] * a[x] + b[x] * b[x]);
            }
        }
        if (count > 1 && mirrored < 0.2 * energy && plain > 4 * mirrored + 0.002 * energy)
            return TRUE;
    }
    return FALSE;
}
