/* One axis from the three kinds of evidence. Each can fasten on the wrong feature, so each needs a second. */
#include "axis-parts.h"

static gboolean exists(Reading reading)
{
    return !isnan(reading.axis);
}

/* Within that many standard errors, and what pixels and tilt add. FALSE if either is missing. */
static gboolean are_within(const Evidence *evidence, Reading a, Reading b, double errors)
{
    return fabs(a.axis - b.axis) <= errors * hypot(a.error, b.error) + 0.2 + evidence->lean;
}

gboolean is_settled(const Evidence *evidence)
{
    return evidence->views.error < SURE &&
           (!exists(evidence->slices) || are_within(evidence, evidence->views, evidence->slices, 2));
}

/* They come from the same views, so the mean is little surer than the surer, and less so if they differ. */
static Reading mean_of(Reading a, Reading b)
{
    if (!exists(a) || !exists(b))
        return exists(a) ? a : b;
    const double of_a = 1 / (a.error * a.error), of_b = 1 / (b.error * b.error), both = of_a + of_b;
    return (Reading){(of_a * a.axis + of_b * b.axis) / both, MAX(1 / sqrt(MAX(of_a, of_b) + MIN(of_a, of_b) / 2),
                                                                 fabs(a.axis - b.axis) * sqrt(of_a * of_b) / both)};
}

static gboolean is_seconded(const Evidence *evidence, Reading slices)
{
    return are_within(evidence, slices, evidence->centroid, 3) ||
           (fabs(slices.axis - evidence->best_match) <= 1 + evidence->lean + 3 * slices.error &&
            !(exists(evidence->rival_slices) && evidence->views_have_rival));
}

gboolean slices_are_seconded(const Evidence *evidence)
{
    return is_seconded(evidence, evidence->slices);
}

void choose_slices(Evidence *evidence)
{
    const Reading best = evidence->slices;

    if (!is_seconded(evidence, best) && is_seconded(evidence, evidence->rival_slices)) {
        evidence->slices = evidence->rival_slices;
        evidence->rival_slices = best;
    }
}

/* The centre of mass is blunt, but never on another feature. It gives way only where the other two agree. */
static void heed_centroid(Evidence *evidence)
{
    const gboolean views_fit = are_within(evidence, evidence->views, evidence->centroid, 4),
                   slices_fit = are_within(evidence, evidence->slices, evidence->centroid, 4);

    if (!exists(evidence->centroid))
        return;
    if (are_within(evidence, evidence->views, evidence->slices, 3)) {
        evidence->centroid = views_fit || slices_fit ? evidence->centroid : NO_READING;
    } else if (views_fit || slices_fit) {
        evidence->views = views_fit ? evidence->views : NO_READING;
        evidence->slices = slices_fit ? evidence->slices : NO_READING;
    } else if (exists(evidence->views) && evidence->views.error < evidence->centroid.error) {
        evidence->centroid = NO_READING;
    } else {
        evidence->views = evidence->slices = NO_READING;
    }
}

/* An axis that nothing bears out is never sure. */
static Reading in_doubt(Reading reading)
{
    return (Reading){reading.axis, hypot(reading.error, DOUBTFUL)};
}

Reading weigh_evidence(Evidence evidence)
{
    if (is_settled(&evidence)) {
        const double apart = fabs(evidence.slices.axis - evidence.views.axis) - evidence.lean;
        if (apart > evidence.slices.error)
            evidence.views.error = MAX(evidence.views.error, MIN(apart / 1.5, SURE));
        return evidence.views;
    }
    heed_centroid(&evidence);
    const Reading views = evidence.views,
                  centroid = {evidence.centroid.axis, hypot(evidence.centroid.error, evidence.lean)};
    const Reading slices = {evidence.slices.axis, hypot(evidence.slices.error, evidence.lean)};

    if (!exists(views) && !exists(slices))
        return fabs(centroid.axis - evidence.best_match) <= 1 + 3 * centroid.error ? centroid : in_doubt(centroid);
    if (!exists(views))
        return slices_are_seconded(&evidence) ? mean_of(slices, centroid) : in_doubt(slices);
    if (!exists(slices) || are_within(&evidence, views, slices, 5))
        return mean_of(mean_of(views, slices), centroid);
    /* One of them is on another feature. A seam is a few views, and a slice is all; a full turn has many pairs. */
    if (evidence.has_many_pairs && views.error < DOUBTFUL)
        return views;
    if (exists(centroid))
        return in_doubt(fabs(slices.axis - centroid.axis) < fabs(views.axis - centroid.axis) ? slices : views);
    return in_doubt(slices.error < MAX(views.error, DOUBTFUL) ? slices : views);
}
