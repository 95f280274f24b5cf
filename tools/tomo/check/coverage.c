/* Whether the angles cover what the geometry needs. */
#include "findings.h"

typedef struct {
    double from, width; /* degrees */
} Gap;

static int by_width(const void *a, const void *b)
{
    return (((const Gap *)a)->width < ((const Gap *)b)->width) - (((const Gap *)a)->width > ((const Gap *)b)->width);
}

static int by_start(const void *a, const void *b)
{
    return (((const Gap *)a)->from > ((const Gap *)b)->from) - (((const Gap *)a)->from < ((const Gap *)b)->from);
}

/* Between neighbouring directions, which repeat after `period`; the widest first. */
static Gap *find_gaps(const Views *views, double period)
{
    Gap *gaps = g_new0(Gap, views->count);

    for (gint64 i = 0; i < views->count; i++)
        gaps[i].from = views->angles[i] - period * floor(views->angles[i] / period);
    qsort(gaps, views->count, sizeof *gaps, by_start);
    for (gint64 i = 0; i < views->count; i++)
        gaps[i].width = (i + 1 < views->count ? gaps[i + 1].from : gaps[0].from + period) - gaps[i].from;
    qsort(gaps, views->count, sizeof *gaps, by_width);
    return gaps;
}

/* Half a turn or a turn in radians, or a golden angle in radians again and again. */
static gboolean look_like_radians(const Views *views)
{
    const double golden = G_PI * (sqrt(5) - 1) / 2, range = views_range(views);
    const double step = views->count > 2 ? fabs(views->angles[2] - views->angles[0]) / 2 : 0;
    /* 150 views of a turn are 2.4 degrees apart, which is the golden angle in radians too. */
    const gboolean fills_turns = range > 90 && fabs(remainder(range, 180)) < 1.1 * step;
    const gboolean is_golden =
        fabs(step - golden) < 1e-4 || fabs(step - 2 * golden) < 1e-4 || fabs(step - 2 * (G_PI - golden)) < 1e-4;

    return (range > 1 && range < 2.05 * G_PI) || (is_golden && !fills_turns);
}

void check_coverage(Session *session, const Recipe *recipe)
{
    const Views *views = &recipe->views;
    const double period = recipe->half_acquisition || !recipe->beam.is_parallel ? 360 : 180;
    g_autofree Gap *gaps = find_gaps(views, period);
    /* The back-projector of cone beams and laminography judges the arc itself, and so the widest gap. */
    const Gap *gap = &gaps[recipe->beam.is_parallel || recipe->half_acquisition ? 0 : MIN(1, views->count - 1)];
    /* Random and golden angles have unlike gaps too, and a full turn may give each direction twice. */
    const double ordinary = gaps[MIN(views->count / 10 + 1, views->count - 1)].width;

    if (look_like_radians(views))
        session_warn(session, "angles-radians",
                     "the angles run from %g to %g and are taken for degrees, but look like radians; if they are, give "
                     "degrees with --arc or --angles",
                     views->angles[0], views->angles[views->count - 1]);
    else if (gap->width > MAX(5, 3.5 * ordinary) || gap->width > 60)
        session_warn(session, "angles-gap",
                     "the views leave a gap of %.1f degrees from %.1f on, of the %.0f that they should cover. The "
                     "missing wedge %s; if no views are missing, give the true --angles or --arc",
                     gap->width, gap->from, period,
                     recipe->solver.method ? "leaves edges along its rays to the solver's guess"
                                           : "streaks the slices and changes their values, less so with --method tv");
}
