/* From the measures of strips to an axis and its error. */
#include "axis-slices.h"

#include <math.h>

/* What a dip owes to the sample's shape and not to the axis, as a share of each measure. From simulated scans. */
static const double CHANCE[DIPPING] = {[VARIATION] = 0.007, [NEGATIVE] = 0.05};

static double bend_at(const double *values, int at)
{
    return (values[at - 2] + values[at + 2] - 2 * values[at]) / 4;
}

static double slope_at(const double *values, int at, double offset)
{
    return (values[at + 2] - values[at - 2]) / 4 + offset * bend_at(values, at);
}

/* In trial steps: from how far the strips disagree, and how far the even views and the odd ones do. */
static double scatter_of(const Strip *strips, int count, Measure measure, const double *sum, int at, double offset)
{
    const double bend = bend_at(sum, at), slope = slope_at(sum, at, offset);
    double squares = 0;

    for (const Strip *strip = strips; strip < strips + count; strip++) {
        const double(*of)[TRIALS] = strip->measures[measure];
        squares += pow(slope_at(of[ALL_VIEWS], at, offset) - slope * bend_at(of[ALL_VIEWS], at) / bend, 2);
        squares += pow((slope_at(of[EVEN_VIEWS], at, offset) - slope_at(of[ODD_VIEWS], at, offset)) / 2, 2);
    }
    return sqrt(squares) / bend;
}

static Dip dip_find(Strip *strips, int count, Measure measure, double share)
{
    const double bin = strips->level->bin;
    double sum[TRIALS] = {0}, walls[2] = {0};
    int at = 0;

    for (int trial = 0; trial < TRIALS; trial++) {
        for (int i = 0; i < count; i++)
            sum[trial] += strips[i].measures[measure][ALL_VIEWS][trial];
        at = sum[trial] < sum[at] ? trial : at;
    }
    if (at < 2 || at >= TRIALS - 2 || !(bend_at(sum, at) > 0))
        return (Dip){0};
    for (int trial = 0; trial < TRIALS; trial++)
        walls[trial > at] = MAX(walls[trial > at], sum[trial]);
    const double depth = MIN(walls[0], walls[1]) - sum[at], offset = peak_offset(-sum[at - 1], -sum[at], -sum[at + 1]);
    /* A slice without noise may have no negative value at all. */
    const double chance = CHANCE[measure] * MAX(20 / strips->radius, 1);
    const double clarity = sqrt(share) * depth / (chance * (sum[at] + 0.1 * depth));
    if (!(clarity > 0.7))
        return (Dip){0};

    for (int i = 0; i < count; i++)
        strips[i].worth += clarity * bend_at(strips[i].measures[measure][ALL_VIEWS], at) / bend_at(sum, at);
    const double error = hypot(scatter_of(strips, count, measure, sum, at, offset) / 2, hypot(0.06, 1 / clarity));
    return (Dip){{(strips->first + (at + offset) / 2 + 0.5) * bin - 0.5, error * bin},
                 clarity,
                 clarity * pow(strips->radius * bin, 2)};
}

/* The axis only spreads the gradient's energy out or gathers it. Where the energy itself changes, noise or an edge
 * has crossed the window, and the variation follows with its root. */
static void discount_energy(Strip *strips, int count, int views)
{
    double variation = 0, energy = 0;

    for (const Strip *strip = strips; strip < strips + count; strip++)
        for (int trial = 0; trial < TRIALS; trial++) {
            variation += strip->measures[VARIATION][views][trial];
            energy += strip->measures[ENERGY][views][trial];
        }
    for (Strip *strip = strips; strip < strips + count && energy > 0; strip++) {
        const double *own = strip->measures[ENERGY][views];
        for (int trial = 0; trial < TRIALS; trial++)
            strip->measures[VARIATION][views][trial] -= 0.4 * variation / energy * (own[trial] - own[TRIALS / 2]);
    }
}

void dips_find(Strip *strips, int count, double share, Dip dips[DIPPING])
{
    for (int views = 0; views < CHOICES; views++)
        discount_energy(strips, count, views);
    for (Measure measure = 0; measure < DIPPING; measure++)
        dips[measure] = dip_find(strips, count, measure, share);
}

/* They all come from the same views, so together they are no surer than the surest. */
Dip dips_combine(const Dip *dips, int count)
{
    Dip best = {0};
    double weights = 0, pull = 0, misfit = 0;

    for (const Dip *dip = dips; dip < dips + count; dip++) {
        if (dip->estimate.error && (!best.estimate.error || dip->estimate.error < best.estimate.error))
            best.estimate = dip->estimate;
        best.clarity = MAX(best.clarity, dip->clarity);
        best.weight = MAX(best.weight, dip->weight);
    }
    for (const Dip *dip = dips; dip < dips + count; dip++) {
        const double off = dip->estimate.column - best.estimate.column;
        const double weight = dip->estimate.error ? 1 / (pow(dip->estimate.error, 2) + pow(off / 3, 2)) : 0;
        weights += weight;
        pull += weight * off;
        misfit += weight * off * off;
    }
    if (weights > 0)
        best.estimate = (Estimate){best.estimate.column + pull / weights,
                                   MAX(best.estimate.error, sqrt(MAX(misfit - pull * pull / weights, 0) / weights))};
    return best;
}
