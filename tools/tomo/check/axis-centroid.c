/* The centre of mass of a sample with air on both sides swings about the axis. Every view has a say in that, so it
 * stands noise, and no single feature misleads it. A sloping background does, so it is rarely the finest estimate. */
#include "axis-parts.h"

/* The orders 1, 3 and 5 of the swing. The higher two take what a hardening beam or fringes add. */
enum { TERMS = 6, WINDOWS = 32 };

typedef struct {
    double terms[TERMS][SECTORS]; /* orthogonal */
    double constant[SECTORS];     /* what they leave of 1 */
} Swing;

/* One band's sectors, in the lit columns. */
typedef struct {
    const double *means;
    gint64 pitch, columns, window;
    gint64 left, right; /* the sample stays within [left, right) */
} Profiles;

static void remove_term(const double *term, double *values)
{
    const double part = dot(term, values, SECTORS) / MAX(dot(term, term, SECTORS), 1e-12);

    for (int sector = 0; sector < SECTORS; sector++)
        values[sector] -= part * term[sector];
}

static Swing swing_of(const Views *views)
{
    g_autofree SortedView *sorted = views_sorted(views);
    Swing swing = {0};

    for (int sector = 0; sector < SECTORS; sector++) {
        const gint64 first = sector_first(views->count, sector), end = sector_end(views->count, sector);
        for (gint64 i = first; i < end; i++)
            for (int k = 0; k < TERMS; k++)
                swing.terms[k][sector] += cos((k | 1) * sorted[i].angle * G_PI / 180 - k % 2 * G_PI_2);
        for (int k = 0; k < TERMS; k++)
            swing.terms[k][sector] /= (double)(end - first);
        swing.constant[sector] = 1;
    }
    for (int k = 0; k < TERMS; k++) {
        for (int later = k + 1; later < TERMS; later++)
            remove_term(swing.terms[k], swing.terms[later]);
        remove_term(swing.terms[k], swing.constant);
    }
    return swing;
}

/* The least-squares constant of the sectors' centres, which it overwrites with the residuals. */
static Reading fit_swing(const Swing *swing, double *centres)
{
    const double size = dot(swing->constant, swing->constant, SECTORS);
    const double axis = dot(swing->constant, centres, SECTORS) / size;

    for (int k = 0; k < TERMS; k++)
        remove_term(swing->terms[k], centres);
    remove_term(swing->constant, centres);
    return (Reading){axis, sqrt(dot(centres, centres, SECTORS) / (SECTORS - TERMS - 1) / size)};
}

static double mean_over(const double *row, gint64 first, gint64 end)
{
    double sum = 0;

    for (gint64 x = first; x < end; x++)
        sum += row[x];
    return sum / (double)(end - first);
}

/* Air within the sample's range only adds noise, but sample in the air's range misleads. So the range is generous. */
static void find_range(Profiles *of)
{
    const gint64 window = of->window, places = of->columns - window + 1;
    g_autofree double *envelope = g_new0(double, places);
    double most = 0;

    for (gint64 sector = 0; sector < SECTORS; sector++) {
        const double *row = of->means + sector * of->pitch;
        const double air = (mean_over(row, 0, window) + mean_over(row, places - 1, of->columns)) / 2;
        for (gint64 x = 0; x < places; x++) {
            envelope[x] = MAX(envelope[x], mean_over(row, x, x + window) - air);
            most = MAX(most, envelope[x]);
        }
    }
    const double limit = 0.02 * most + 2 * MAX(envelope[0], envelope[places - 1]);
    for (of->left = 0; of->left < places - 1 && envelope[of->left] <= limit;)
        of->left++;
    for (of->right = places - 1; of->right > of->left && envelope[of->right] <= limit;)
        of->right--;
    of->left = MAX(of->left - window, window);
    of->right = MIN(of->right + 2 * window, of->columns - window);
}

/* Turns weights for the sample's columns into such that ignore the straight line through the air on both sides. */
static void ignore_background(const Profiles *of, double *weights)
{
    const double left = (double)(of->left - 1) / 2, right = (double)(of->right + of->columns - 1) / 2;
    double all = 0, of_right = 0;

    for (gint64 x = of->left; x < of->right; x++) {
        all += weights[x];
        of_right += weights[x] * ((double)x - left) / (right - left);
    }
    for (gint64 x = 0; x < of->left; x++)
        weights[x] = (of_right - all) / (double)of->left;
    for (gint64 x = of->right; x < of->columns; x++)
        weights[x] = -of_right / (double)(of->columns - of->right);
}

/* What all views share does not show in the residuals: stripes, and waves that the air has too. */
static double fixed_error(const Profiles *of, const double *weights)
{
    const gint64 columns = of->columns, window = of->window;
    g_autofree double *mean = g_new0(double, columns);
    double stripes = 0, waves = 0, steps = 0;

    for (gint64 i = 0; i < SECTORS * columns; i++)
        mean[i % columns] += of->means[i / columns * of->pitch + i % columns] / SECTORS;
    for (gint64 x = 0; x < columns; x++) {
        const gint64 reach = MIN(4, MIN(x, columns - 1 - x));
        stripes += 2 * pow(weights[x] * (mean[x] - quantile(mean + x - reach, 2 * reach + 1, 0.5)), 2);
        if (x + 2 * window <= columns && (x + 2 * window <= MAX(of->left, 2 * window) || x >= of->right)) {
            waves += pow(mean_over(mean, x, x + window) - mean_over(mean, x + window, x + 2 * window), 2) / 2;
            steps++;
        }
    }
    return sqrt(stripes + waves / MAX(steps, 1) * (double)window * dot(weights, weights, columns));
}

static Reading band_centroid(Profiles *of, const Swing *swing)
{
    g_autofree double *for_mass = g_new0(double, of->columns), *for_moment = g_new0(double, of->columns);
    double centres[SECTORS], masses[SECTORS];

    find_range(of);
    if (of->right <= of->left)
        return NO_READING;
    const double middle = (double)(of->left + of->right - 1) / 2;
    for (gint64 x = of->left; x < of->right; x++) {
        for_mass[x] = 1;
        for_moment[x] = (double)x - middle;
    }
    ignore_background(of, for_mass);
    ignore_background(of, for_moment);
    for (gint64 sector = 0; sector < SECTORS; sector++) {
        masses[sector] = dot(for_mass, of->means + sector * of->pitch, of->columns);
        centres[sector] = dot(for_moment, of->means + sector * of->pitch, of->columns) / masses[sector];
    }
    const double mass = mean_over(masses, 0, SECTORS);
    /* Otherwise some of the sample comes and goes, or it drowns in noise. */
    if (!(quantile(masses, SECTORS, 0) > 0.6 * mass && mass > 0))
        return NO_READING;
    const Reading fit = fit_swing(swing, centres);
    for (gint64 x = 0; x < of->columns; x++)
        for_moment[x] -= fit.axis * for_mass[x];
    return (Reading){middle + fit.axis, hypot(hypot(fit.error, 0.05), fixed_error(of, for_moment) / mass)};
}

Reading find_centroid(const Recipe *recipe, const Binned *binned)
{
    const Bands *bands = &binned->bands;
    const gint64 bin = binned->bin, first = (MAX(recipe->lit.x - recipe->first_column, 0) + bin - 1) / bin;
    const gint64 columns =
        MIN((recipe->lit.x + recipe->lit.width - recipe->first_column) / bin, bands->columns) - first;
    double weights = 0, sum = 0, count = 0;

    if (bands->views < SECTORS || views_range(&recipe->views) < 160 || columns < WINDOWS)
        return NO_READING;
    const Swing swing = swing_of(&recipe->views);
    for (gint64 band = 0; band < bands->count; band++) {
        Profiles profiles = {
            binned_means(binned, band) + first, bands->columns, columns, MAX(columns / WINDOWS, 2), 0, 0};
        const Reading one = band_centroid(&profiles, &swing);
        if (!isnan(one.axis)) {
            weights += 1 / (one.error * one.error);
            sum += one.axis / (one.error * one.error);
            count++;
        }
    }
    /* The bands share some of their stripes, so four count as two. */
    return count ? (Reading){((double)first + sum / weights + 0.5) * (double)bin - 0.5 + (double)recipe->first_column,
                             sqrt(sqrt(count) / weights) * (double)bin}
                 : NO_READING;
}
