/* Whether a scan needs --half-acquisition. */
#include "axis-parts.h"

/* Over the sectors. */
typedef struct {
    double least, most;
} Extremes;

/* Of the least value in a few columns, which a stripe does not raise. */
static Extremes extremes_at(const double *means, gint64 columns, gint64 first, gint64 length)
{
    Extremes found = {INFINITY, -INFINITY};

    first = CLAMP(first, 0, columns - length);
    for (gint64 sector = 0; sector < SECTORS; sector++) {
        double value = INFINITY;
        for (gint64 x = first; x < first + length; x++)
            value = MIN(value, means[sector * columns + x]);
        found = (Extremes){MIN(found.least, value), MAX(found.most, value)};
    }
    return found;
}

/* The standard deviation that noise and faint stripes give a column of a sector. */
static double noise_of(const double *means, gint64 columns)
{
    g_autofree double *bends = g_new(double, columns);

    for (gint64 x = 0; x < columns - 2; x++) {
        const double *at = means + x % SECTORS * columns + x;
        bends[x] = fabs(at[0] - 2 * at[1] + at[2]);
    }
    return 1.5 * quantile(bends, columns - 2, 0.5) / sqrt(6);
}

/* The axis is in the band's columns. Where the sample passes both edges alike, blending two half turns mends little. */
static gboolean passes_near_edge(const double *means, gint64 columns, double axis, gboolean full_turn)
{
    const gint64 length = MAX(columns / 100, 3), last = columns - 1;
    const gboolean left = axis < (double)last / 2;
    const double room = left ? axis : (double)last - axis;
    double least = INFINITY, most = -INFINITY;

    for (gint64 x = 0; x < columns; x += length) {
        const Extremes here = extremes_at(means, columns, x, length);
        least = MIN(least, MAX(here.least, 0));
        most = MAX(most, here.most);
    }
    const Extremes far = extremes_at(means, columns, left ? last : 0, length);
    double near = extremes_at(means, columns, left ? 0 : last, length).most;
    /* What leaves at the near edge is seen on the other side half a turn later. A slit's shadow is not. */
    if (full_turn)
        near = MIN(
            near,
            extremes_at(means, columns, lround(left ? axis + room : axis - room) - !left * (length - 1), length).most);
    /* Flats may be brighter than the beam, so air need not be 0. */
    const gboolean far_is_air = far.most - least < 0.1 * (most - least) && least < 0.5 * most;
    const double air = far_is_air ? MAX(far.most, 0) : 0;
    const gboolean passes = near - air > MAX(0.05 * (most - air), 0.005) + 2 * noise_of(means, columns);

    return passes && (room < (double)last / 4 || (full_turn && far.most < 0.3 * near));
}

void warn_of_near_edge(Session *session, const Recipe *recipe, const Binned *binned, double axis)
{
    const Bands *bands = &binned->bands;
    const double first = (double)recipe->first_column, own = (axis - first + 0.5) / (double)binned->bin - 0.5;
    const gboolean full_turn = views_range(&recipe->views) > 340;
    gboolean passes = FALSE;

    for (gint64 band = 0; band < bands->count && !passes && !recipe->half_acquisition; band++)
        passes = passes_near_edge(binned_means(binned, band), bands->columns, own, full_turn);
    if (passes)
        session_warn(session, "half-acquisition",
                     "the axis is off the middle, at column %.1f, and the sample reaches past the %s edge, so its "
                     "values are wrong; %s --half-acquisition",
                     axis, own < (double)(bands->columns - 1) / 2 ? "left" : "right",
                     full_turn ? "give" : "centre the axis, or scan a full turn and give");
}
