/* Whether there is air beside the sample, and what it transmits. */
#include "findings.h"
#include "sectors.h"

/* How many times steeper than the air a sample's outline is, at least. */
enum { OUTLINE = 6 };

/* Two windows at one edge of a band: the outer, and the next inwards. */
typedef struct {
    double level, level_error, flicker;
    gboolean is_air;
} Edge;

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

/* The median over both windows' columns, which a stripe does not move. */
static double level_of(const float *edge, gint64 step, const Bands *bands, gint64 window)
{
    g_autofree double *sums = g_new0(double, 2 * window);

    for (gint64 view = 0; view < bands->views; view++)
        for (gint64 x = 0; x < 2 * window; x++)
            sums[x] += edge[view * bands->columns + x * step];
    return (quantile(sums, 2 * window, 0.49) + quantile(sums, 2 * window, 0.51)) / (double)(2 * bands->views);
}

/* Air is the brightest that there is, and level: in the mean and in every view. */
static Edge judge_edge(const float *edge, gint64 step, const Bands *bands, gint64 window, double least, double contrast,
                       gboolean lenient)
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
    /* A sample thickens inwards, but flats that do not match the beam may slope either way. */
    const double slope = lenient ? fmax(rise, -rise - 0.03 * contrast) : fabs(rise);
    return (Edge){level_of(edge, step, bands, window), stripes,
                  sqrt(fmax(common - 4 * noise * noise / sqrt((double)bands->views), 0)),
                  slope < 0.003 + 0.004 * fabs(level) + 4 * stripes + 6 * noise / sqrt((double)bands->views) &&
                      unrest < 0.02 * contrast + 4 * noise + 1e-3 &&
                      level - least < (lenient ? 0.08 : 0.03) * contrast + 0.01 + 3 * (noise + stripes)};
}

/* From the window at `from` to the next, as the RMS over the sectors. */
static double rise_at(const double *from, gint64 columns, gint64 window)
{
    double squares = 0;

    for (gint64 sector = 0; sector < SECTORS; sector++) {
        double rise = 0;
        for (gint64 x = 0; x < window; x++)
            rise += from[sector * columns + window + x] - from[sector * columns + x];
        squares += rise * rise;
    }
    return sqrt(squares / SECTORS) / (double)window;
}

/* Under noise, the edges of a sample that is wider than the detector look level too. Air lies beyond an outline,
 * which is far steeper than anything at the edge, noise included. */
static void require_outline(const Recipe *recipe, const Bands *bands, gint64 first, gint64 width, gint64 window,
                            Edge sides[2])
{
    g_autofree double *means = sector_means(recipe, bands);
    double steepest = 0, at_edge[2] = {0};

    for (gint64 band = 0; band < bands->count; band++) {
        const double *start = means + band * SECTORS * bands->columns + first;
        double most = 0;
        for (gint64 x = 0; x + 2 * window <= width; x += (window + 1) / 2)
            most = fmax(most, rise_at(start + x, bands->columns, window));
        steepest += most;
        for (int side = 0; side < 2; side++)
            at_edge[side] += rise_at(start + side * (width - 2 * window), bands->columns, window);
    }
    for (int side = 0; side < 2; side++)
        sides[side].is_air &= steepest >= OUTLINE * at_edge[side];
}

typedef struct {
    const Bands *bands;
    gint64 first, width, window;
    gboolean lenient;
    Edge edges[2 * MOST_BANDS]; /* left and right of each band */
    double contrasts[2 * MOST_BANDS];
} Survey;

static void survey_edge(gint64 index, void *data)
{
    Survey *survey = data;
    const Bands *bands = survey->bands;
    const float *start = bands->values + index / 2 * bands->views * bands->columns + survey->first;
    double least, most;

    find_extremes(start, bands, survey->width, survey->window, &least, &most);
    survey->contrasts[index] = most - least;
    survey->edges[index] = judge_edge(start + index % 2 * (survey->width - 1), index % 2 ? -1 : 1, bands,
                                      survey->window, least, most - least, survey->lenient);
}

Air find_air(const Recipe *recipe, const Bands *bands, gboolean lenient)
{
    const gint64 first = MAX(recipe->first_column, recipe->lit.x);
    const gint64 width = MIN(recipe->first_column + recipe->columns, recipe->lit.x + recipe->lit.width) - first,
                 window = MAX(width / BLOCKS, 2);
    Edge sides[] = {{.is_air = TRUE}, {.is_air = TRUE}};
    Survey survey = {bands, first - recipe->first_column, width, window, lenient, .contrasts = {0}};
    double contrast = 0;

    if (width < 8 * window)
        return (Air){0};
    run_at_once(2 * bands->count, survey_edge, &survey);
    for (gint64 i = 0; i < 2 * bands->count; i++) {
        const Edge *edge = &survey.edges[i];
        contrast += survey.contrasts[i] / (double)(2 * bands->count);
        sides[i % 2].is_air &= edge->is_air;
        sides[i % 2].level += edge->level / (double)bands->count;
        sides[i % 2].level_error += edge->level_error / (double)bands->count;
        sides[i % 2].flicker += edge->flicker / (double)bands->count;
    }
    /* Flats vouch for columns that are as bright as they. */
    const double darkest = fmax(sides[0].is_air ? sides[0].level : 0, sides[1].is_air ? sides[1].level : 0);
    if (darkest > fmin(0.1 * contrast, 0.03) || !recipe->scan->frames[FLATS].count)
        require_outline(recipe, bands, first - recipe->first_column, width, window, sides);

    const int best = !sides[0].is_air || (sides[1].is_air && fabs(sides[1].level) < fabs(sides[0].level) - 0.02);
    const Edge *edge = &sides[best];
    const gint64 start = best ? first + width - 2 * window : first;
    /* The noise of a few dim flats is in every view, and is no offset. */
    return (Air){sides[0].is_air,
                 sides[1].is_air,
                 {edge->is_air, start, start + 2 * window, 1},
                 fabs(edge->level) > 3 * edge->level_error ? edge->level : 0,
                 edge->flicker};
}
