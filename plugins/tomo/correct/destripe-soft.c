/* Soft stripes, as a cubic spline. In a sinogram they look like the sample, so they are fitted to their rings: to the
 * slope along the radius that all sectors of a polar slice share. */
#include "destripe-auto.h"

#include <math.h>

enum { ROUNDS = 2, FITS = 3 };
/* A knot reaches this many radii, once it is blurred. */
enum { KNOT_REACH = 3 * KNOT_SPACING };

static gint64 knots_of(const SoftScale *scale)
{
    return 2 * (scale->radii / KNOT_SPACING + 1) + 1;
}

static double spline(double t)
{
    t = fabs(t);
    return t < 1 ? 2.0 / 3 - t * t + t * t * t / 2 : pow(MAX(2 - t, 0), 3) / 6;
}

/* The stripe of one knot, as blurred as the slopes of the polar slice are. */
static double blurred_knot(int distance)
{
    double sum = 0, weights = 0;

    for (int i = -KNOT_SPACING; i <= KNOT_SPACING; i++) {
        const double weight = exp(-0.5 * pow(i / 1.5, 2));
        sum += weight * spline((double)(distance + i) / KNOT_SPACING);
        weights += weight;
    }
    return sum / weights;
}

/* For each radius, the slope there of the rings of the BAND knots from two further in. The rings are Abel's inverse
 * transform of stripes that are linear between whole radii. */
static void fill_response(float *response, gint64 radii)
{
    double rises[2 * KNOT_REACH];

    for (int i = 0; i < 2 * KNOT_REACH; i++)
        rises[i] = blurred_knot(i - KNOT_REACH + 1) - blurred_knot(i - KNOT_REACH);
    memset(response, 0, sizeof(float) * radii * BAND);
    for (gint64 r = 1; r < radii; r++)
        for (gint64 u = r - 1; u < r + (gint64)BAND * KNOT_SPACING; u++) {
            const double inner = (double)r - 0.5, outer = (double)r + 0.5, from = (double)u, to = from + 1;
            const double slope = acosh(MAX(to / inner, 1)) - acosh(MAX(from / inner, 1)) - acosh(MAX(to / outer, 1)) +
                                 acosh(MAX(from / outer, 1));
            for (gint64 i = 0; i < BAND; i++) {
                const gint64 at = u - (r / KNOT_SPACING - 2 + i) * KNOT_SPACING + KNOT_REACH;
                if (at >= 0 && at < 2L * KNOT_REACH)
                    response[r * BAND + i] += (float)(rises[at] * slope / G_PI);
            }
        }
}

static double x_log_x(double x)
{
    return x * log(fabs(x));
}

void soft_scale_start(SoftScale *scale, BfTask *task)
{
    float *table = bf_host_scratch(task, sizeof(float) * BAND * (scale->radii + 1));

    if (!table)
        return;
    /* The running sum of a unit step after the ramp filter. A constant is left out, to keep the sums small. */
    for (gint64 i = 0; i <= 2 * scale->radii; i++)
        table[i] = (float)((x_log_x((double)i + 0.5) - x_log_x((double)i - 0.5) - log((double)scale->radii)) /
                           (2 * G_PI * G_PI));
    scale->hilbert = bf_hold(task, bf_table(task, table, sizeof(float) * (2 * scale->radii + 1)));
    fill_response(table, scale->radii);
    scale->response = bf_hold(task, bf_table(task, table, sizeof(float) * BAND * scale->radii));
}

gsize soft_scale_bytes(BfTask *task, const SoftScale *scale, gint64 batch)
{
    const gint64 places = 2 * scale->radii + 1;
    const gint64 each = places * (5L * MOST_SECTORS + 5) + knots_of(scale) * (BAND + 2) + bf_output(task)->width;

    return sizeof(float) * (each * batch + places + BAND * scale->radii);
}

typedef struct {
    BfFrames *stripes, *rows, *sums, *slice, *slopes, *shared;
} Polar;

/* Fills `polar->shared` from the sectors less `polar->stripes`. */
static void measure_slopes(BfTask *task, const Sectors *sectors, const SoftScale *scale, const Polar *polar)
{
    const gint64 count = polar->slice->count, places = 2 * scale->radii;

    BF_LAUNCH(task, bf_kernel(task, NULL, "complete_turn"), bf_grid(places, sectors->count, count),
              BF_AS_FRAMES(sectors->means), BF_AS_FRAMES(polar->stripes), BF_AS_BUFFER(sectors->places),
              BF_AS_FRAMES(polar->rows), BF_AS_FLOAT(sectors->axis), BF_AS_FLOAT(scale->step));
    BF_LAUNCH(task, bf_kernel(task, NULL, "filter_turn"), bf_grid(places + 1, sectors->count / LANES, count),
              BF_AS_FRAMES(polar->rows), BF_AS_BUFFER(scale->hilbert), BF_AS_FRAMES(polar->sums));
    BF_LAUNCH(task, bf_kernel(task, NULL, "backproject_polar"), bf_grid(places, (sectors->end - 1) / LANES + 1, count),
              BF_AS_FRAMES(polar->sums), BF_AS_BUFFER(sectors->places), BF_AS_FRAMES(polar->slice));
    BF_LAUNCH(task, bf_kernel(task, NULL, "slope_sectors"), bf_grid_of(polar->slopes), BF_AS_FRAMES(polar->slice),
              BF_AS_FRAMES(polar->slopes));
    robust_means(task, polar->slopes, polar->shared, 1.15);
}

static void sum_stripes(BfTask *task, const Sectors *sectors, const SoftScale *scale, BfFrames *knots, BfFrames *soft,
                        BfFrames *narrow, BfFrames *sum)
{
    BF_LAUNCH(task, bf_kernel(task, NULL, "add_spline"), bf_grid_of(sum), BF_AS_FRAMES(knots), BF_AS_FRAMES(soft),
              BF_AS_FRAMES(narrow ? narrow : soft), BF_AS_INT(narrow != NULL), BF_AS_FRAMES(sum),
              BF_AS_FLOAT(sectors->axis), BF_AS_FLOAT(scale->step));
}

void add_soft_stripes(BfTask *task, const Sectors *sectors, const SoftScale *scale, BfFrames *narrow, BfFrames *soft)
{
    const gint64 count = soft->count, places = 2 * scale->radii, filled = sectors->means->height;
    const Polar polar = {new_profiles(task, 1),
                         bf_new_shaped(task, count, sectors->count, places, 1),
                         bf_new_shaped(task, count, 2 * sectors->count, places + 1, 1),
                         bf_new_shaped(task, count, places, filled, 1),
                         bf_new_shaped(task, count, places - 1, filled, 1),
                         bf_new_shaped(task, count, places - 1, 2, 1)};
    BfFrames *knots = bf_new_shaped(task, count, knots_of(scale), 1, 1);
    BfFrames *terms = bf_new_shaped(task, count, places - 1, 3, 1);
    BfFrames *equations = bf_new_shaped(task, count, BAND + 1, knots->width, 1);
    const BfGrid radii = bf_grid(terms->width, 1, count);
    const double first = (1 - sectors->axis) / scale->step,
                 last = ((double)soft->width - 2 - sectors->axis) / scale->step;

    bf_clear(task, knots);
    /* In a half turn, a stripe also marks the other half of the slice. The fit knows nothing of that, so the slice is
     * made again. */
    for (int round = 0; round < ROUNDS; round++) {
        sum_stripes(task, sectors, scale, knots, soft, narrow, polar.stripes);
        measure_slopes(task, sectors, scale, &polar);
        for (int fit = 0; fit < FITS; fit++) {
            BF_LAUNCH(task, bf_kernel(task, NULL, "leave_slopes"), radii, BF_AS_FRAMES(polar.shared),
                      BF_AS_FRAMES(knots), BF_AS_BUFFER(scale->response), BF_AS_FRAMES(terms), BF_AS_INT(fit == 0));
            BF_LAUNCH(task, bf_kernel(task, NULL, "weigh_radii"), radii, BF_AS_FRAMES(sectors->means),
                      BF_AS_FRAMES(polar.shared), BF_AS_FRAMES(terms), BF_AS_FLOAT(first), BF_AS_FLOAT(last));
            BF_LAUNCH(task, bf_kernel(task, NULL, "set_equations"), bf_grid_of(equations), BF_AS_FRAMES(terms),
                      BF_AS_FRAMES(knots), BF_AS_BUFFER(scale->response), BF_AS_FRAMES(equations),
                      BF_AS_INT(round + fit == 0));
            BF_LAUNCH(task, bf_kernel(task, NULL, "fit_knots"), group_for_each(task, count), BF_AS_FRAMES(equations),
                      BF_AS_FRAMES(knots), BF_AS_LOCAL(sizeof(float) * (BAND + 1) * knots->width));
        }
    }
    sum_stripes(task, sectors, scale, knots, soft, NULL, soft);
}
