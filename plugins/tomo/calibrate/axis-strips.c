/* Reconstructs a strip of a slice about all trial axes, and measures how clean each is. */
#include "axis-slices.h"
#include "common/wide-vectors.h"

#include <math.h>

/* What a pixel gets from the even and from the odd views. */
typedef struct {
    float of[2][TRIALS];
} Pixel;

/* The trial axes read neighbouring samples of a row, so they cost little more than one. */
static inline void add_samples(float *restrict sums, const float *restrict samples, float part)
{
    /* GCC makes no vectors of a loop that it has unrolled first. */
#pragma GCC unroll 4
    for (int i = 0; i < TRIALS; i++)
        sums[i] += samples[i] + part * (samples[i + 1] - samples[i]);
}

WITH_WIDE_VECTORS static void backproject(const Strip *strip, int reach, Pixel *pixels)
{
    const Level *level = strip->level;
    const float start = (float)(level->margin + 2 * strip->first);

    for (int view = 0; view < level->count; view++) {
        const float *row = level->rows + (gsize)view * level->stride;
        const float across = 2 * level->cosines[view], up = 2 * level->sines[view];
        Pixel *pixel = pixels;
        for (int y = -reach; y <= reach + 1; y++) {
            float at = start + across * (float)strip->x + up * (float)y;
            for (int x = 0; x <= STRIP; x++, pixel++) {
                add_samples(pixel->of[view % 2], row + (int)at, at - (float)(int)at);
                at += across;
            }
        }
    }
}

/* Adds one row of the strip, from that mixture of the even and the odd views. */
static void measure_row(const Pixel *row, float even, const float *weights, Strip *strip, int views)
{
    float values[2 * (STRIP + 1)][TRIALS], slopes[TRIALS] = {0}, squares[TRIALS] = {0}, below[TRIALS] = {0};

    for (int i = 0; i < 2 * (STRIP + 1); i++)
        for (int trial = 0; trial < TRIALS; trial++)
            values[i][trial] = even * row[i].of[0][trial] + (2 - even) * row[i].of[1][trial];
    for (int x = 0; x < STRIP; x++)
        for (int trial = 0; trial < TRIALS; trial++) {
            const float rising = values[x + STRIP + 2][trial] - values[x][trial];
            const float falling = values[x + STRIP + 1][trial] - values[x + 1][trial];
            slopes[trial] += sqrtf(rising * rising + falling * falling);
            squares[trial] += rising * rising + falling * falling;
            below[trial] += MAX(-values[x][trial], 0);
        }
    for (int trial = 0; trial < TRIALS; trial++) {
        strip->measures[VARIATION][views][trial] += weights[trial] * slopes[trial];
        strip->measures[ENERGY][views][trial] += weights[trial] * squares[trial];
        strip->measures[NEGATIVE][views][trial] += weights[trial] * below[trial];
    }
}

void strip_measure(Strip *strip)
{
    static const float of_even[CHOICES] = {[ALL_VIEWS] = 1, [EVEN_VIEWS] = 2, [ODD_VIEWS] = 0};
    const double half = sqrt(MAX(pow(strip->radius, 2) - pow(strip->x + STRIP / 2.0, 2), 0));
    const double fade = MAX(strip->radius / 6, 3);
    const int reach = (int)half + TRIALS / 3;
    g_autofree Pixel *pixels = g_new0(Pixel, (gsize)(2 * reach + 2) * (STRIP + 1));
    float weights[TRIALS];

    backproject(strip, reach, pixels);
    for (int y = -reach; y <= reach; y++) {
        /* A wrong axis also moves the whole slice along y. The window moves with it, so that no edge leaves. */
        for (int trial = 0; trial < TRIALS; trial++)
            weights[trial] =
                (float)CLAMP((half - fabs(y + 0.5 + (trial - (TRIALS - 1) / 2.0) * 2 / G_PI)) / fade, 0, 1);
        for (int views = 0; views < CHOICES; views++)
            measure_row(pixels + (gsize)(y + reach) * (STRIP + 1), of_even[views], weights, strip, views);
    }
}
