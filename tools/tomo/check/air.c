/* Whether there is air beside the sample, and what it transmits. */
#include "findings.h"

/* Two windows at one edge of a band: the outer, and the next inwards. */
typedef struct {
    double level, flicker;
    gboolean is_air;
} Edge;

static double mean_of(const float *values, gint64 step, gint64 count)
{
    double sum = 0;

    for (gint64 i = 0; i < count; i++)
        sum += values[i * step];
    return sum / (double)count;
}

/* The least and the greatest mean of a window, over a few views. */
static void find_extremes(const float *first, const Bands *bands, gint64 width, gint64 window, double *least,
                          double *most)
{
    g_autoptr(GArray) views = spread_indices(0, bands->views, 16), lows = numbers_new(), highs = numbers_new();

    for (guint i = 0; i < views->len; i++) {
        double low = INFINITY, high = -INFINITY;
        for (gint64 x = 0; x + window <= width; x += window) {
            const double mean = mean_of(first + (gint64)NUMBER_AT(views, i) * bands->columns + x, 1, window);
            low = fmin(low, mean);
            high = fmax(high, mean);
        }
        numbers_add(lows, low);
        numbers_add(highs, high);
    }
    *least = numbers_quantile(lows, 0.5);
    *most = numbers_quantile(highs, 0.5);
}

/* The standard deviations of a window's mean: from noise in one view, and from stripes in all. */
static void find_scatter(const float *edge, gint64 step, const Bands *bands, gint64 window, double *noise,
                         double *stripes)
{
    g_autoptr(GArray) fixed = numbers_new();
    double squares = 0;

    for (gint64 x = 0; x < 2 * window - 2; x++) {
        double sum = 0, own = 0;
        for (gint64 view = 0; view < bands->views; view++) {
            const float *at = edge + view * bands->columns + x * step;
            const double bend = at[0] - 2 * at[step] + at[2 * step];
            sum += bend;
            own += bend * bend;
        }
        squares += own - sum * sum / (double)bands->views;
        numbers_add(fixed, fabs(sum) / (double)bands->views);
    }
    *noise = sqrt(fmax(squares, 0) / (double)(6 * bands->views * fixed->len * window));
    *stripes = 1.5 * numbers_quantile(fixed, 0.5) / sqrt(6 * (double)window);
}

/* Air is the brightest that there is, and level: in the mean and in every view. */
static Edge judge_edge(const float *edge, gint64 step, const Bands *bands, gint64 window, double least, double contrast)
{
    g_autoptr(GArray) outer = numbers_new(), rises = numbers_new();
    double noise, stripes, common = 0;

    find_scatter(edge, step, bands, window, &noise, &stripes);
    for (gint64 view = 0; view < bands->views; view++) {
        const float *at = edge + view * bands->columns;
        numbers_add(outer, mean_of(at, step, window));
        numbers_add(rises, mean_of(at + window * step, step, window) - NUMBER_AT(outer, view));
    }
    const double level = numbers_quantile(outer, 0.5), rise = numbers_quantile(rises, 0.5);
    const double unrest = fmax(numbers_quantile(rises, 0.95) - rise, rise - numbers_quantile(rises, 0.05));
    /* The two windows share the flicker, but not their noise. */
    for (gint64 view = 0; view < bands->views; view++)
        common += (NUMBER_AT(outer, view) - level) * (NUMBER_AT(outer, view) + NUMBER_AT(rises, view) - level - rise) /
                  (double)bands->views;
    return (Edge){level, sqrt(fmax(common - 4 * noise * noise / sqrt((double)bands->views), 0)),
                  fabs(rise) < 0.003 + 0.004 * fabs(level) + 4 * stripes + 6 * noise / sqrt((double)bands->views) &&
                      unrest < 0.02 * contrast + 4 * noise + 1e-3 &&
                      level - least < 0.03 * contrast + 0.01 + 3 * (noise + stripes)};
}

Air find_air(const Recipe *recipe, const Bands *bands)
{
    const gint64 first = MAX(recipe->first_column, recipe->lit.x);
    const gint64 width = MIN(recipe->first_column + recipe->columns, recipe->lit.x + recipe->lit.width) - first,
                 window = MAX(width / BLOCKS, 2);
    Edge sides[] = {{.is_air = TRUE}, {.is_air = TRUE}};

    if (width < 8 * window)
        return (Air){0};
    for (gint64 band = 0; band < bands->count; band++) {
        const float *start = bands->values + band * bands->views * bands->columns + first - recipe->first_column;
        double least, most;
        find_extremes(start, bands, width, window, &least, &most);
        for (int side = 0; side < 2; side++) {
            const Edge edge = judge_edge(start + side * (width - 1), side ? -1 : 1, bands, window, least, most - least);
            sides[side].is_air &= edge.is_air;
            sides[side].level += edge.level / (double)bands->count;
            sides[side].flicker += edge.flicker / (double)bands->count;
        }
    }
    const int best = !sides[0].is_air;
    const gint64 start = best ? first + width - 2 * window : first;
    return (Air){sides[0].is_air,
                 sides[1].is_air,
                 {sides[best].is_air, start, start + 2 * window, 1},
                 sides[best].level,
                 sides[best].flicker};
}
