/* Whether even steps have the right size. A scan that was cut short fits a half turn about a wrong axis nearly as well.
 * But a view's centre of mass turns once with the sample and its spread twice, whatever the axis. */
#include "findings.h"
#include "harmonics.h"

enum { MOST_VIEWS = 128, FEWEST_VIEWS = 24, STEPS = 100, EDGE = 2, TERMS = 3 };

typedef struct {
    gint64 count, bands;
    double angles[MOST_VIEWS];                 /* degrees */
    double moments[2][MOST_BANDS][MOST_VIEWS]; /* the centre and the spread, times the band's mass */
} Moments;

static void take_moments(Moments *moments, const Bands *bands, gint64 band, const GArray *views)
{
    const gint64 columns = bands->columns;
    double usual = 0;

    for (gint64 i = 0; i < moments->count; i++) {
        const float *row = bands->values + (band * bands->views + (gint64)NUMBER_AT(views, i)) * columns;
        const gint64 edge = MAX(columns / 64, EDGE);
        double air = 0, sums[3] = {0};
        for (gint64 x = 0; x < edge; x++)
            air += (row[x] + row[columns - 1 - x]) / (double)(2 * edge);
        for (gint64 x = 0; x < columns; x++) {
            const double u = (double)x / (double)columns - 0.5;
            sums[0] += row[x] - air;
            sums[1] += (row[x] - air) * u;
            sums[2] += (row[x] - air) * u * u;
        }
        moments->moments[0][band][i] = sums[1] / sums[0];
        moments->moments[1][band][i] = sums[2] / sums[0] - pow(sums[1] / sums[0], 2);
        usual += sums[0] / (double)moments->count;
    }
    /* A band of air has moments of pure noise. */
    for (gint64 i = 0; i < 2 * moments->count; i++)
        moments->moments[i % 2][band][i / 2] *= MAX(usual, 0);
}

typedef struct {
    double squares, noise; /* the second is from neighbours, so it lacks what varies slowly */
} Rest;

/* What a constant and a sinusoid leave of the centres, or of the spreads, if the true angles are `scale` times as
 * large. */
static Rest left_over(const Moments *moments, int which, double scale)
{
    const gint64 count = moments->count;
    double angles[MOST_VIEWS], rest[MOST_VIEWS];
    Rest sums = {0};

    for (gint64 i = 0; i < count; i++)
        angles[i] = (which + 1) * scale * moments->angles[i];
    g_autofree double *series = make_series(&(Views){.count = count, .angles = angles}, EITHER, TERMS);
    for (gint64 band = 0; band < moments->bands; band++) {
        memcpy(rest, moments->moments[which][band], sizeof rest);
        remove_series(series, TERMS, count, rest);
        sums.squares += dot(rest, rest, count);
        for (gint64 i = 1; i < count; i++)
            sums.noise += pow(rest[i] - rest[i - 1], 2) / 2;
    }
    return sums;
}

void check_arc(Session *session, const Recipe *recipe, const Findings *findings)
{
    const Bands *bands = straight_bands(findings);

    if (recipe->scan->angles_origin || !recipe->beam.is_parallel || !findings->air.left || !findings->air.right ||
        recipe->views.count < FEWEST_VIEWS || bands->columns < 4L * EDGE)
        return;
    g_autoptr(GArray) views = spread_indices(0, recipe->views.count, MOST_VIEWS);
    Moments moments = {.count = views->len, .bands = bands->count};
    for (gint64 i = 0; i < moments.count; i++)
        moments.angles[i] = recipe->views.angles[(gint64)NUMBER_AT(views, i)];
    for (gint64 band = 0; band < bands->count; band++)
        take_moments(&moments, bands, band, views);

    const Rest assumed[] = {left_over(&moments, 0, 1), left_over(&moments, 1, 1)};
    Rest least[] = {assumed[0], assumed[1]};
    double best = 1;
    for (int step = 0; step <= STEPS; step++) {
        const double scale = 0.5 + (double)step / STEPS;
        const Rest own[] = {left_over(&moments, 0, scale), left_over(&moments, 1, scale)};
        if (own[0].squares * own[1].squares < least[0].squares * least[1].squares) {
            best = scale;
            memcpy(least, own, sizeof least);
        }
    }
    /* A drift or a hardened beam can mimic it in part. So one must gain far beyond chance, neither may lose, and only
     * noise may be left. */
    const double gains[] = {assumed[0].squares / least[0].squares - 1, assumed[1].squares / least[1].squares - 1};
    if (fabs(best - 1) > 0.025 && MAX(gains[0], gains[1]) * (double)(moments.count * moments.bands) > 200 &&
        MIN(gains[0], gains[1]) > 0 && least[0].squares < 1.3 * least[0].noise &&
        least[1].squares < 1.3 * least[1].noise)
        session_warn(session, "arc-contradicted",
                     "the views fit steps that are %.0f %% %s than those assumed, as if the sample had turned by %.0f "
                     "degrees; if the scan was cut short or ran on, give its true --arc or --angles",
                     100 * fabs(best - 1), best < 1 ? "smaller" : "larger",
                     best * views_range(&recipe->views) * (double)recipe->views.count /
                         (double)(recipe->views.count - 1));
}
