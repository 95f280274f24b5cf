/* One axis from four kinds of evidence. Each can fasten on the wrong feature, so each needs a second. */
#include "axis-parts.h"

/* Opposite views and the texture both rest on the seam of a half turn, so they have less say than the others. The
 * best match of opposite views can only second. An axis with less than ENOUGH is never sure. */
static const double SAY_OF_SEAM = 0.9, SAY_OF_SLICES = 1.1, SAY_OF_CENTROID = 1.2, SAY_OF_MATCH = 0.6, ENOUGH = 1.3;

/* Beyond this error, in columns, a witness would second anything. */
static const double VAGUE = 1.5;

enum { WITNESSES = 4 };

typedef struct {
    Reading reading;
    double say;
} Witness;

/* Within that many standard errors, and what pixels and tilt add. FALSE if either is missing. */
static gboolean are_within(const Evidence *evidence, Reading a, Reading b, double errors)
{
    return fabs(a.axis - b.axis) <= errors * hypot(a.error, b.error) + 0.2 + evidence->lean;
}

/* Two stripes may be mirror images, and have a slice of their own. The centre of mass is blunt, but never that far off.
 */
static gboolean is_beyond_mass(const Evidence *evidence, double axis)
{
    return fabs(axis - evidence->centroid.axis) > 5 * evidence->centroid.error + (double)evidence->points / 40;
}

gboolean is_settled(const Evidence *evidence)
{
    /* What passes in and out of view at the seam misleads more than the error says. */
    const double sure = evidence->is_wide && !evidence->has_many_pairs ? 0.1 : SURE;

    return evidence->views.error < sure && !is_beyond_mass(evidence, evidence->views.axis) &&
           (isnan(evidence->slices.axis) || are_within(evidence, evidence->views, evidence->slices, 2));
}

gboolean texture_decides(const Evidence *evidence)
{
    return evidence->has_many_pairs && evidence->texture.fit > 0.7 && evidence->texture.lead > 20;
}

static gboolean is_near_match(const Evidence *evidence, Reading reading)
{
    return fabs(reading.axis - evidence->best_match) <= 1 + evidence->lean + 2 * MIN(reading.error, 1);
}

static double match_near(const Evidence *evidence, double axis, double reach)
{
    double best = 0;

    for (gint64 i = 0; i < evidence->points; i++)
        if (fabs((double)evidence->first_column + (double)i / 2 - axis) <= reach)
            best = MAX(best, evidence->curve[i]);
    return best;
}

/* A wall of the sample may look like an axis. But if opposite views match well anywhere, they do at the true one. */
static double credit_of(const Evidence *evidence, Reading reading)
{
    const double best = match_near(evidence, evidence->best_match, 1);
    const gboolean mirrors = best < 0.4 || is_beyond_mass(evidence, evidence->best_match) ||
                             match_near(evidence, reading.axis, 1 + 2 * reading.error) > 0.4 * best;

    return (mirrors && !is_beyond_mass(evidence, reading.axis) ? 1 : 0.3) * pow(MIN(VAGUE / reading.error, 1), 2);
}

/* The factors make the errors hold over the tests' population of scans. */
static void call_witnesses(const Evidence *evidence, Witness all[WITNESSES])
{
    const Texture *texture = &evidence->texture;
    const gboolean telling =
        texture->fit > 0.15 && (texture->lead > CLEAR_LEAD || is_near_match(evidence, texture->reading));

    all[0] = (Witness){{evidence->slices.axis, 0.75 * evidence->slices.error}, SAY_OF_SLICES};
    all[1] = (Witness){evidence->centroid, SAY_OF_CENTROID};
    all[2] = (Witness){
        {telling ? texture->reading.axis : NAN, hypot(1.2 * texture->reading.error, 0.1 + 0.1 * evidence->rim_step)},
        SAY_OF_SEAM};
    for (int i = 0; i < 3; i++)
        all[i].reading.error = hypot(all[i].reading.error, evidence->lean);
    all[3] = (Witness){{evidence->views.axis, hypot(1.2 * evidence->views.error, evidence->views_spread)}, SAY_OF_SEAM};
    for (int i = 0; i < WITNESSES; i++)
        all[i].say *= credit_of(evidence, all[i].reading);
}

/* The say of all that agree with the reading, itself included. */
static double support_of(const Evidence *evidence, const Witness all[WITNESSES], Reading reading)
{
    double support = isnan(evidence->views.axis) && is_near_match(evidence, reading) ? SAY_OF_MATCH : 0;

    for (int i = 0; i < WITNESSES; i++)
        support += are_within(evidence, reading, all[i].reading, 3) ? all[i].say : 0;
    return support;
}

gboolean slices_are_seconded(const Evidence *evidence)
{
    Witness all[WITNESSES];

    call_witnesses(evidence, all);
    /* A periodic sample fools both in the same way. */
    return support_of(evidence, all, all[0].reading) >
           (!isnan(evidence->rival_slices.axis) && evidence->views_have_rival ? ENOUGH + SAY_OF_MATCH : ENOUGH);
}

void choose_slices(Evidence *evidence)
{
    Evidence swapped = *evidence;

    swapped.slices = evidence->rival_slices;
    swapped.rival_slices = evidence->slices;
    if (!slices_are_seconded(evidence) && slices_are_seconded(&swapped))
        *evidence = swapped;
}

/* They come from the same views, so the mean is little surer than the surest, and less so if they differ. */
static Reading mean_around(const Evidence *evidence, const Witness all[WITNESSES], Reading anchor)
{
    double weights = 0, greatest = 0, pull = 0, squares = 0;

    for (int i = 0; i < WITNESSES; i++) {
        if (!are_within(evidence, anchor, all[i].reading, 3))
            continue;
        const double weight = pow(all[i].reading.error, -2), off = all[i].reading.axis - anchor.axis;
        weights += weight;
        greatest = MAX(greatest, weight);
        pull += weight * off;
        squares += weight * off * off;
    }
    return (Reading){anchor.axis + pull / weights,
                     sqrt(MAX(2 / (weights + greatest), 0.7 * (squares - pull * pull / weights) / weights))};
}

Reading weigh_evidence(const Evidence *evidence)
{
    if (is_settled(evidence)) {
        const Reading views = evidence->views;
        const double apart = fabs(evidence->slices.axis - views.axis) - evidence->lean;
        return (Reading){views.axis,
                         apart > evidence->slices.error ? MAX(views.error, MIN(apart / 1.5, SURE)) : views.error};
    }
    if (texture_decides(evidence))
        return (Reading){evidence->texture.reading.axis, hypot(evidence->texture.reading.error, 0.07)};

    Witness all[WITNESSES];
    Reading best = NO_READING;
    double most = 0, support = 0;

    call_witnesses(evidence, all);
    for (int i = 0; i < WITNESSES; i++) {
        const double own = support_of(evidence, all, all[i].reading);
        /* Among near equals, the surer. */
        const double rank = own - 0.25 * MIN(all[i].reading.error, 1);
        if (rank > most) {
            most = rank;
            support = own;
            best = mean_around(evidence, all, all[i].reading);
        }
    }
    return (Reading){best.axis, support < ENOUGH ? hypot(best.error, DOUBTFUL) : best.error};
}
