/* Reconstructs the bands coarsely, projects them again, and looks at what is left over.
 *
 * Both steps are one least-squares fit. At the frequency w along the detector, the views of anything within the
 * radius R are a Fourier series in the angle up to the order w R: even orders for the part that is symmetric
 * about the axis, and odd ones for the rest. So there is no grid with errors of its own, and any angles will do. */
#include "findings.h"
#include "harmonics.h"

enum { MOST_WAVES = 16, FEWEST_WAVES = 3, BINS = 128, SPARE_ORDERS = 4 };
/* How far a sample that leaves the detector is taken to reach, in half widths. */
enum { WIDE = 3 };

typedef struct {
    gint64 views;
    int waves, first_wave;
    gboolean whole; /* the sample stays on the detector */
    double axis, radius;
    gint64 first, bin, bins; /* the columns that are used */
    double *waveforms;       /* for each bin and wave, its cosine and sine under the taper */
    double *series[2];       /* orthonormal over the views, by rising order; a zero vector adds nothing */
} Fit;

static int order_of(const Fit *fit, int wave)
{
    /* The taper spreads each frequency by a wave. */
    return (int)ceil(G_PI * (fit->whole ? wave : WIDE * (wave + 1))) + SPARE_ORDERS;
}

typedef struct {
    Fit *fit;
    const Views *views;
} Preparation;

static void prepare_series(gint64 parity, void *data)
{
    const Preparation *of = data;
    of->fit->series[parity] = make_series(of->views, parity, terms_of(parity, order_of(of->fit, of->fit->waves)));
}

static gboolean prepare(Fit *fit, const Recipe *recipe, const Air *air)
{
    const gint64 lit = MAX(recipe->lit.x - recipe->first_column, 0);
    const gint64 lit_end = MIN(recipe->lit.x + recipe->lit.width - recipe->first_column, recipe->columns);
    const double axis = recipe->axis - (double)recipe->first_column, left = axis - (double)lit + 0.5,
                 right = (double)lit_end - 0.5 - axis;

    *fit = (Fit){.views = recipe->views.count, .whole = air->left && air->right, .axis = axis};
    fit->radius = fit->whole ? fmax(left, right) : fmin(left, right);
    fit->first = MAX(lit, (gint64)ceil(axis - fit->radius));
    const gint64 width = MIN(lit_end, (gint64)floor(axis + fit->radius) + 1) - fit->first;
    fit->bin = MAX(width / BINS, 1);
    fit->bins = width / fit->bin;
    /* Under the taper, the first wave sees the beam's flicker. */
    fit->first_wave = fit->whole ? 1 : 2;
    for (fit->waves = (int)MIN(fit->whole ? MOST_WAVES : MOST_WAVES / 2, fit->radius / 3);
         fit->waves > 0 && 2L * order_of(fit, fit->waves) > fit->views;)
        fit->waves--;
    if (fit->waves < FEWEST_WAVES)
        return FALSE;

    fit->waveforms = g_new0(double, 2L * (fit->waves + 1) * fit->bins);
    for (gint64 i = 0; i < (fit->waves + 1) * fit->bins; i++) {
        const gint64 wave = i % (fit->waves + 1), bin = i / (fit->waves + 1);
        const double u = ((double)(fit->first + bin * fit->bin) + (double)(fit->bin - 1) / 2 - axis) / fit->radius;
        const double taper = fit->whole ? 1 : 0.5 + 0.5 * cos(G_PI * u);
        /* Times the frequency, as slices weigh fine detail. */
        fit->waveforms[2 * i] = (double)wave * taper * cos(G_PI * (double)wave * u);
        fit->waveforms[2 * i + 1] = (double)wave * taper * sin(G_PI * (double)wave * u);
    }
    run_at_once(2, prepare_series, &(Preparation){fit, &recipe->views});
    return TRUE;
}

/* Sums over the bands, for each view. */
typedef struct {
    double *left_over;      /* squared */
    double *along, *slope;  /* the product with the change that a shift makes, and that change squared */
    double signal, noise;   /* squared, for a view */
    double steady, stripes; /* the parts of the signal and of what is left over that all views share */
} Sums;

/* The spectrum of each view, as [wave][parity][view]. Returns the variance of a bin. */
static double transform(const Fit *fit, const float *band, gint64 columns, double *spectra)
{
    const gint64 terms = 2L * (fit->waves + 1);
    double bins[2 * BINS] = {0}, bends = 0;

    for (gint64 view = 0; view < fit->views; view++) {
        const float *row = band + view * columns + fit->first;
        for (gint64 b = 0; b < fit->bins; b++) {
            float sum = 0;
            for (gint64 x = b * fit->bin; x < (b + 1) * fit->bin; x++)
                sum += row[x];
            bins[b] = sum / (double)fit->bin;
            const float *at = row + CLAMP(b * fit->bin, 1, fit->bins * fit->bin - 2);
            /* Unlike a square, a root gives the sample's edges no say. */
            bends += sqrtf(fabsf(at[-1] - 2 * at[0] + at[1]));
        }
        const double air = fit->whole ? (bins[0] + bins[1] + bins[fit->bins - 2] + bins[fit->bins - 1]) / 4 : 0;
        double sums[2 * (MOST_WAVES + 1)] = {0};
        for (gint64 b = 0; b < fit->bins; b++)
            for (gint64 k = 0; k < terms; k++)
                sums[k] += fit->waveforms[b * terms + k] * (bins[b] - air);
        for (gint64 k = 2L * fit->first_wave; k < terms; k++)
            spectra[k * fit->views + view] = sums[k];
    }
    /* For normal noise, the mean root of the size is 0.822 times the root of the deviation. */
    return pow(bends / (double)(fit->views * fit->bins) / 0.822, 4) / 6 / (double)fit->bin;
}

/* What white noise of that variance in a bin leaves over in a view. */
static double noise_power(const Fit *fit, double variance)
{
    double power = 0;

    for (int wave = fit->first_wave; wave <= fit->waves; wave++)
        power += variance * wave * wave * (double)fit->bins * (fit->whole ? 1 : 0.375);
    return power;
}

static double mean_over_views(const double *values, gint64 count)
{
    double sum = 0;

    for (gint64 i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static void add_band(const Fit *fit, const float *band, gint64 columns, Sums *sums)
{
    const gint64 views = fit->views, size = 2L * (fit->waves + 1) * views;
    g_autofree double *spectra = g_new0(double, size), *rest = g_new(double, size);

    sums->noise += noise_power(fit, transform(fit, band, columns, spectra));
    memcpy(rest, spectra, sizeof(double) * size);
    for (int wave = fit->first_wave; wave <= fit->waves; wave++) {
        const double *even = spectra + 2L * wave * views, *odd = even + views, turn = G_PI * wave / fit->radius;
        double *even_rest = rest + 2L * wave * views, *odd_rest = even_rest + views;
        remove_series(fit->series[0], terms_of(0, order_of(fit, wave)), views, even_rest);
        remove_series(fit->series[1], terms_of(1, order_of(fit, wave)), views, odd_rest);
        sums->steady += pow(mean_over_views(even, views), 2) + pow(mean_over_views(odd, views), 2);
        sums->stripes += pow(mean_over_views(odd_rest, views), 2);
        for (gint64 i = 0; i < views; i++) {
            const double fitted_even = even[i] - even_rest[i], fitted_odd = odd[i] - odd_rest[i];
            sums->signal += (even[i] * even[i] + odd[i] * odd[i]) / (double)views;
            sums->left_over[i] += even_rest[i] * even_rest[i] + odd_rest[i] * odd_rest[i];
            sums->along[i] += turn * (fitted_even * odd_rest[i] - fitted_odd * even_rest[i]);
            sums->slope[i] += turn * turn * (fitted_even * fitted_even + fitted_odd * fitted_odd);
        }
    }
}

/* Shifts count as motion only if they explain much of what is left over, which noise and stripes do not. */
static gboolean find_motion(const Fit *fit, const Sums *sums, double *motion)
{
    double squares = 0, explained = 0, all = 0;

    for (gint64 i = 0; i < fit->views && sums->slope[i] > 0; i++) {
        squares += pow(sums->along[i] / sums->slope[i], 2) / (double)fit->views;
        explained += sums->along[i] * sums->along[i] / sums->slope[i];
        all += sums->left_over[i];
    }
    *motion = sqrt(squares);
    return *motion > 0.5 && explained > (explained > 1.2 * sums->noise * (double)fit->views ? 0.4 : 0.6) * all;
}

/* A sample that slips once leaves little over, as the series follows it within a few views. But the last view before
 * and the first after are shifted in opposite ways. Returns the latter, or 0. */
static gint64 find_slip(const Fit *fit, const Sums *sums)
{
    g_autofree double *powers = g_new(double, fit->views);
    double clearest = 0;
    gint64 found = 0;

    for (gint64 i = 0; i < fit->views; i++)
        powers[i] = sums->along[i] * sums->along[i] / sums->slope[i];
    /* The median square of normal noise is 0.455 of its variance. */
    const double variance = quantile(powers, fit->views, 0.5) / 0.455;
    for (gint64 i = 1; i < fit->views; i++) {
        const double jump = sums->along[i] / sums->slope[i] - sums->along[i - 1] / sums->slope[i - 1];
        const double clarity = fabs(jump) / sqrt(variance * (1 / sums->slope[i] + 1 / sums->slope[i - 1]));
        if (fabs(jump) > 1 && clarity > clearest &&
            powers[i] + powers[i - 1] > 0.3 * (sums->left_over[i] + sums->left_over[i - 1])) {
            clearest = clarity;
            found = i;
        }
    }
    return clearest > 7 ? found : 0;
}

/* Pixels are too coarse for a plate that is seen edge on. They fold a part of its finest detail into all waves. */
static double aliases_of(const Fit *fit, const Bands *bands, gint64 view)
{
    const gint64 width = fit->bins * fit->bin;
    double bends = 0;

    for (gint64 band = 0; band < bands->count; band++) {
        const float *row = bands->values + (band * bands->views + view) * bands->columns + fit->first;
        for (gint64 x = 1; x < width - 1; x++)
            bends += pow(row[x - 1] - 2 * row[x] + row[x + 1], 2);
    }
    return noise_power(fit, bends / (double)(6 * width * fit->bin)) / 2;
}

/* Returns whether more is left over than noise and stripes explain. */
static gboolean judge(Session *session, const Recipe *recipe, const Fit *fit, const Sums *sums, Findings *findings)
{
    g_autoptr(GArray) odd = numbers_new();
    /* Neighbouring pixels share some of their noise, which hides it from the estimate. */
    const double usual = quantile(sums->left_over, fit->views, 0.5), noise = 4 * sums->noise;
    const double unexplained = fmax(usual - sums->stripes - noise, 0), misfit = sqrt(unexplained / sums->signal);
    /* A round outline fits any angles, and may be most of the signal. */
    const gboolean inconsistent =
        misfit > (fit->whole ? 0.15 : 0.5) || (misfit > 0.1 && unexplained > 0.06 * (sums->signal - sums->steady));

    for (gint64 i = 0; i < fit->views; i++) {
        NUMBER_AT(findings->residual, recipe_view(recipe, i)) = sqrt(sums->left_over[i] / sums->signal);
        const double excess = sums->left_over[i] - 11 * fmax(usual, sums->noise) - 0.04 * sums->signal;
        if (excess > 0 && excess > aliases_of(fit, straight_bands(findings), i))
            numbers_add(odd, (double)recipe_view(recipe, i));
    }
    g_autofree char *list = numbers_text(odd);
    const gboolean moves = find_motion(fit, sums, &findings->motion);
    const gint64 slip = find_slip(fit, sums);
    const char *remedy = recipe->straightening.across ? "" : "give --align, or ";
    if (odd->len)
        session_warn(session, "views-disagree",
                     "the views %s do not fit the others. The sample may have moved there, or their angles or the axis "
                     "may be wrong; look at them, and leave out bad ones with --skip-views",
                     list);
    else if (moves)
        session_warn(session, "sample-moves",
                     "the views are shifted against each other by %.1f columns (RMS), which blurs the slices; %s"
                     "see whether the sample or the stage is loose, and whether the axis is right",
                     findings->motion, remedy);
    else if (slip)
        session_warn(
            session, "sample-moves",
            "the sample jumps sideways from view %ld to view %ld, which doubles edges in the slices and misleads the "
            "search for the axis; %slook at those views, and see whether the sample or the stage is loose",
            recipe_view(recipe, slip - 1), recipe_view(recipe, slip), remedy);
    else if (inconsistent)
        session_warn(
            session, "views-inconsistent",
            "no volume fits the views: %.0f %% of their coarse detail is left over. The angles, their order or the "
            "axis may be wrong, or the sample may have changed",
            100 * misfit);
    /* The second term is about what a third of a pixel leaves over. */
    return moves || slip || usual - sums->stripes > 2.5 * sums->noise + sums->signal * pow(fit->radius, -2);
}

typedef struct {
    Fit fit;
    const Bands *bands;
    double *room;
    Sums sums[MOST_BANDS]; /* in the end, the first are those of all */
} Fitting;

static void fitting_clear(Fitting *fitting)
{
    g_free(fitting->room);
    g_free(fitting->fit.waveforms);
    g_free(fitting->fit.series[0]);
    g_free(fitting->fit.series[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fitting, fitting_clear)

static void fit_band(gint64 band, void *data)
{
    Fitting *fitting = data;
    const Bands *bands = fitting->bands;

    add_band(&fitting->fit, bands->values + band * bands->views * bands->columns, bands->columns, &fitting->sums[band]);
}

static void add_sums(Sums *total, const Sums *part, gint64 views)
{
    for (gint64 i = 0; i < views; i++) {
        total->left_over[i] += part->left_over[i];
        total->along[i] += part->along[i];
        total->slope[i] += part->slope[i];
    }
    total->signal += part->signal;
    total->noise += part->noise;
    total->steady += part->steady;
    total->stripes += part->stripes;
}

/* FALSE if there is nothing to judge. */
static gboolean fit_bands(Fitting *fitting, const Recipe *recipe, const Air *air)
{
    const gint64 views = recipe->views.count;

    if (!recipe->beam.is_parallel || !prepare(&fitting->fit, recipe, air))
        return FALSE;
    fitting->room = g_new0(double, 3 * views * MOST_BANDS);
    for (gint64 band = 0; band < MOST_BANDS; band++) {
        double *own = fitting->room + 3 * views * band;
        fitting->sums[band] = (Sums){.left_over = own, .along = own + views, .slope = own + 2 * views};
    }
    run_at_once(fitting->bands->count, fit_band, fitting);
    for (gint64 band = 1; band < fitting->bands->count; band++)
        add_sums(fitting->sums, &fitting->sums[band], views);
    /* Rounding is all that an empty field leaves. */
    return fitting->sums->signal > 1e-6;
}

gboolean check_residual(Session *session, const Recipe *recipe, Findings *findings)
{
    g_auto(Fitting) fitting = {.bands = straight_bands(findings)};

    return fit_bands(&fitting, recipe, &findings->air) && judge(session, recipe, &fitting.fit, fitting.sums, findings);
}
