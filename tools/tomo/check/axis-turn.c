/* Whether views that the angles spread over a half turn are a full one. Then those that seem a quarter turn apart are
 * mirror images. Only what changes from view to view is compared, as a round outline fits any angles. */
#include "axis-parts.h"

enum { PAIRS = 12, WIDEST = 128 };

/* Means over ranges of angles, for each quarter turn, of the even views and of the odd ones. Their noise is
 * independent, so it drops out of their products. */
typedef struct {
    gint64 columns, bin;
    double of[2][2][PAIRS][WIDEST];
} Changes;

static void add_mean(double *mean, const Changes *changes, const Bands *bands, const float *sinogram,
                     const SortedView *views, gint64 parity, double angle)
{
    double sums[WIDEST] = {0}, weights = 1e-9;

    for (gint64 i = parity; i < bands->views; i += 2) {
        const double weight = 1 - fabs(views[i].angle - angle) * (PAIRS + 1) / 90;
        const float *row = sinogram + (gint64)views[i].index * bands->columns;
        for (gint64 x = 0; weight > 0 && x < changes->columns; x++)
            for (gint64 j = 0; j < changes->bin; j++)
                sums[x] += weight * *row++;
        weights += MAX(weight, 0);
    }
    /* Smooth enough to be shifted by part of a column. */
    for (gint64 x = 0; x < changes->columns; x++)
        for (gint64 j = -3; j <= 3; j++)
            mean[x] += (double)(4 - labs(j)) * sums[CLAMP(x + j, 0, changes->columns - 1)] / weights;
}

static void find_changes(Changes *changes, const Bands *bands, gint64 band, const SortedView *views)
{
    memset(changes->of, 0, sizeof changes->of);
    for (int parity = 0; parity < 2; parity++) {
        double(*quarters)[PAIRS][WIDEST] = changes->of[parity], steady[WIDEST] = {0};
        for (int i = 0; i < 2 * PAIRS; i++) {
            double *mean = quarters[i / PAIRS][i % PAIRS];
            add_mean(mean, changes, bands, bands->values + band * bands->views * bands->columns, views, parity,
                     views[0].angle + (i < PAIRS ? 0 : 90) + 90.0 * (i % PAIRS + 1) / (PAIRS + 1));
            for (gint64 x = 0; x < changes->columns; x++)
                steady[x] += mean[x] / (2 * PAIRS);
        }
        for (int i = 0; i < 2 * PAIRS; i++)
            for (gint64 x = 0; x < changes->columns; x++)
                quarters[i / PAIRS][i % PAIRS][x] -= steady[x];
    }
}

typedef struct {
    double signal, noise;
} Difference;

/* Between the quarter turns, but for their levels, in the columns that have a mirror image at `twice` - x. */
static void add_difference(Difference *total, const Changes *changes, gint64 twice, gboolean mirrored)
{
    const gint64 first = MAX(twice - changes->columns + 1, 0), last = twice - first;

    for (int pair = 0; pair < PAIRS; pair++) {
        double sums[2] = {0};
        for (gint64 x = first; x <= last; x++) {
            const gint64 other = mirrored ? twice - x : x;
            const double even = changes->of[0][0][pair][x] - changes->of[0][1][pair][other];
            const double odd = changes->of[1][0][pair][x] - changes->of[1][1][pair][other];
            total->signal += even * odd;
            total->noise += (even - odd) * (even - odd) / 4;
            sums[0] += even;
            sums[1] += odd;
        }
        total->signal -= sums[0] * sums[1] / (double)(last - first + 1);
    }
}

typedef struct {
    const Bands *bands;
    const SortedView *views;
    Changes *changes; /* of each band */
} Finding;

static void find_band_changes(gint64 band, void *data)
{
    const Finding *finding = data;
    find_changes(&finding->changes[band], finding->bands, band, finding->views);
}

FullTurn fit_full_turn(const Recipe *recipe, const Binned *binned)
{
    const Bands *bands = &binned->bands;
    const double range = views_range(&recipe->views);
    const gint64 bin = (bands->columns - 1) / WIDEST + 1, columns = bands->columns / bin;
    FullTurn best = {NAN, INFINITY};

    if (range < 170 || range > 198 || bands->views < 4L * PAIRS)
        return best;
    g_autofree SortedView *views = views_sorted(&recipe->views);
    g_autofree Changes *changes = g_new(Changes, bands->count);
    Difference mirrored[2 * WIDEST] = {0}, plain[2 * WIDEST] = {0};
    const gint64 first = columns / 6, end = 2 * columns - 1 - first;

    for (gint64 band = 0; band < bands->count; band++) {
        changes[band].columns = columns;
        changes[band].bin = bin;
    }
    run_at_once(bands->count, find_band_changes, &(Finding){bands, views, changes});
    for (gint64 band = 0; band < bands->count; band++) {
        for (gint64 twice = first; twice < end; twice++) {
            add_difference(&mirrored[twice], &changes[band], twice, TRUE);
            add_difference(&plain[twice], &changes[band], twice, FALSE);
        }
    }
    for (gint64 twice = first + 1; twice < end - 1; twice++) {
        const double before = mirrored[twice - 1].signal, at = mirrored[twice].signal,
                     after = mirrored[twice + 1].signal;
        if (at >= before || at >= after || plain[twice].signal < 0.05 * plain[columns - 1].signal ||
            plain[twice].signal <= 0)
            continue;
        const double offset = (before - after) / (2 * (before + after - 2 * at));
        /* With as much as noise may have taken from it. */
        const double least = MAX(at - (before - after) * offset / 4, 0) +
                             4 * mirrored[twice].noise / sqrt((double)(MIN(twice, 2 * columns - twice) * bands->count));
        if (least / plain[twice].signal < best.misfit)
            best = (FullTurn){(((double)twice + offset) / 2 + 0.5) * (double)(bin * binned->bin) - 0.5 +
                                  (double)recipe->first_column,
                              least / plain[twice].signal};
    }
    return best;
}
