/* The double wedge of Vo et al. (2014). At spatial frequency w, a sample of radius R has no angular
 * frequency above R w. A half turn joined to its mirror image about a wrong axis has a jump, and so
 * has energy outside that wedge. Only the views at the seam take part, at their true angles. */
#include "axis.h"

#include <math.h>

enum { VIEWS = 2 * SEAM_VIEWS };

typedef struct {
    int before, count; /* views before the seam, and with those after it */
    int view[VIEWS];
    double angle[VIEWS]; /* from the seam */
} Seam;

static Seam find_seam(const Band *band)
{
    const int half = half_turn_views(band->angles, band->count), side = MIN(SEAM_VIEWS, half / 2);
    Seam seam = {side, 2 * side, {0}, {0}};

    for (int i = 0; i < seam.count; i++) {
        seam.view[i] = i < side ? half - side + i : i - side;
        seam.angle[i] = band->angles[seam.view[i]] - band->angles[0] - (i < side ? G_PI : 0);
    }
    return seam;
}

/* The quadratic form of the energy above `limit`: e (K + e)^-1, where K is the covariance of a
 * signal that fills the band below it, and e is small. */
static void outside_form(const Seam *seam, double limit, double form[VIEWS][VIEWS])
{
    const double small = 0.01;
    const int n = seam->count;

    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            const double phase = limit * (seam->angle[i] - seam->angle[j]);
            form[i][j] = (phase != 0 ? sin(phase) / phase : 1) / small + (i == j);
        }
    /* Gauss-Jordan in place; the matrix is positive definite. */
    for (int k = 0; k < n; k++) {
        const double pivot = form[k][k];
        form[k][k] = 1;
        for (int j = 0; j < n; j++)
            form[k][j] /= pivot;
        for (int i = 0; i < n; i++) {
            const double factor = form[i][k];
            if (i == k)
                continue;
            form[i][k] = 0;
            for (int j = 0; j < n; j++)
                form[i][j] -= factor * form[k][j];
        }
    }
}

/* The spectra of the slopes, in a window that is its own mirror image about `centre`. */
static float complex *seam_spectra(const Band *band, const Seam *seam, double centre, double radius, int scale,
                                   Transform *transform)
{
    const gsize width = band->width, bins = transform->length / 2 + 1;
    const Band views = {.width = band->width, .count = seam->count};
    g_autofree float *smooth = g_new(float, width *VIEWS), *slopes = g_new0(float, width *VIEWS);
    float complex *spectra = g_new0(float complex, bins *VIEWS);

    for (int i = 0; i < seam->count; i++)
        memcpy(smooth + i * width, band->rows + seam->view[i] * width, sizeof(float) * width);
    for (int i = 0; i <= scale; i++)
        next_slopes(&views, i, smooth, slopes);
    for (gsize x = 0; x < width; x++) {
        const float weight = (float)taper((double)x, centre - radius, centre + radius, scale + (radius > 16 << scale));
        for (int i = 0; i < seam->count; i++)
            slopes[i * width + x] *= weight;
    }
    for (int i = 0; i < seam->count; i += 2)
        transform_rows(transform, slopes + i * width, slopes + (i + 1) * width, band->width, spectra + i * bins,
                       spectra + (i + 1) * bins);
    return spectra;
}

/* Only the products across the seam depend on the axis; they are a cross-spectrum. */
static void cross_spectrum(const Seam *seam, const float complex *spectra, int length, double rim, float complex *cross)
{
    const gsize bins = length / 2 + 1;
    double form[VIEWS][VIEWS] = {0}, limit = 0;

    for (gsize k = 1; k < bins / 2; k++) {
        const double needed = rim * 2 * G_PI * (double)k / length;
        if (needed > limit) {
            limit = 1.1 * needed;
            outside_form(seam, limit, form);
        }
        /* Beyond this the views are too far apart to say anything. */
        if (limit * (seam->angle[seam->count - 1] - seam->angle[0]) > G_PI * (seam->count - 1))
            break;
        for (int i = 0; i < seam->before; i++) {
            float complex after = 0;
            for (int j = seam->before; j < seam->count; j++)
                after += (float)form[i][j] * spectra[j * bins + k];
            cross[k] += spectra[i * bins + k] * after;
        }
    }
}

static Estimate estimate_about(const Band *band, const Seam *seam, double centre, int scale, Transform *transform)
{
    const int length = transform->length, bins = length / 2 + 1, positions = 2 * band->width - 1;
    const double radius = MIN(centre - band->left, band->right - 1 - centre);
    g_autofree float complex *spectra = seam_spectra(band, seam, centre, radius, scale, transform);
    g_autofree float complex *cross = g_new0(float complex, bins);
    g_autofree float *fit = g_new(float, positions);
    int top = CLAMP((int)lround(2 * centre), 1, positions - 2);
    const int first = MAX(top - (int)(radius / 2), 1), last = MIN(top + (int)(radius / 2), positions - 2);

    cross_spectrum(seam, spectra, length, band->width - 1 - radius, cross);
    transform_back(transform, cross, fit, positions);
    for (int position = first; position <= last; position++)
        top = fit[position] > fit[top] ? position : top;
    const double position = top + peak_offset(fit[top - 1], fit[top], fit[top + 1]);

    /* The error follows from how far the frequencies' phases scatter about that position. Neighbouring
     * bins are not independent, so they are taken in groups. */
    const int group = (int)MAX(length / MAX(radius, 1), 2);
    double scatter = 0, bend = 0, pull = 0, sizes = 0;
    for (int k = 1; k < bins; k++) {
        const double w = 2 * G_PI * k / length;
        const double complex term = cross[k] * cexp(I * w * position);
        bend += w * w * creal(term);
        sizes += w * w * cabs(term);
        pull += w * cimag(term);
        if (k % group == 0) {
            scatter += pull * pull;
            pull = 0;
        }
    }
    if (bend <= 0.4 * sizes)
        return (Estimate){0};
    return (Estimate){position / 2, MAX(sqrt(scatter) / bend, 1e-3)};
}

Estimate wedge_estimate(const Band *band, double near, int scale)
{
    const Seam seam = find_seam(band);
    g_autoptr(Transform) transform = transform_new(band->width);

    if (seam.before < 3)
        return (Estimate){0};
    /* The window draws the estimate towards its centre, so it follows once. */
    const Estimate first = estimate_about(band, &seam, near, scale, transform);
    return first.error && fabs(first.column - near) > 0.1 ? estimate_about(band, &seam, first.column, scale, transform)
                                                          : first;
}
