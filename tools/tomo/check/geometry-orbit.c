/* The axis, its tilt and the sense of rotation, where opposite views are no mirror images.
 *
 * The mean of a full turn is the view of a body of revolution, so in any beam it mirrors itself about the axis.
 * In a cone beam, the rays that are parallel when seen from above make views that do mirror their opposites, row by
 * row, but only with the right sense. In laminography the sense shows in how the rows rise and fall. */
#include "geometry.h"

enum { MOST_VIEWS = 360, FEWEST_VIEWS = 12, COLUMNS = 512, ROWS = 96, BANDS = 8, DIRECTIONS = 32, SECTORS = 12 };

static const double DEGREE = G_PI / 180;

/* The views that were read. */
typedef struct {
    const Recipe *recipe;
    Thumbnails views;
    SortedView *order; /* along the arc; a full turn has its first again at the end */
    gint64 steps;      /* between those */
    gboolean is_full;
} Orbit;

static void orbit_clear(Orbit *orbit)
{
    thumbnails_clear(&orbit->views);
    g_free(orbit->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Orbit, orbit_clear)

/* The caller's, within one turn that begins after the widest gap, and with room for one more. */
static SortedView *sort_around(const Views *views)
{
    const gint64 count = views->count;
    g_autofree double *folded = g_new(double, count);
    SortedView *around = g_new0(SortedView, count + 1);
    gint64 first = 0;

    for (gint64 i = 0; i < count; i++)
        folded[i] = views->angles[i] - 360 * floor(views->angles[i] / 360);
    g_autofree SortedView *sorted = views_sorted(&(Views){.count = count, .angles = folded});
    double widest = sorted[0].angle + 360 - sorted[count - 1].angle;
    for (gint64 i = 1; i < count; i++) {
        first = sorted[i].angle - sorted[i - 1].angle > widest ? i : first;
        widest = MAX(widest, sorted[i].angle - sorted[i - 1].angle);
    }
    for (gint64 i = 0; i < count; i++) {
        around[i] = sorted[(first + i) % count];
        around[i].angle += first + i < count ? 0 : 360;
    }
    return around;
}

static gboolean read_orbit(Session *session, const Recipe *recipe, Orbit *orbit, GError **error)
{
    const gint64 all = recipe->views.count, count = MIN(all, MOST_VIEWS);
    g_autofree SortedView *sorted = sort_around(&recipe->views);
    g_autofree gint64 *places = g_new0(gint64, all);
    g_autoptr(GArray) indices = numbers_new();
    const double gap = sorted[0].angle + 360 - sorted[all - 1].angle;

    *orbit = (Orbit){.recipe = recipe, .order = g_new0(SortedView, count + 1)};
    orbit->is_full = gap < MAX(5, MIN(5 * 360 / (double)all, 31));
    orbit->steps = count - !orbit->is_full;
    for (gint64 i = 0; i < count; i++) {
        orbit->order[i] = sorted[i * (all - !orbit->is_full) / orbit->steps];
        places[(gint64)orbit->order[i].index] = i + 1;
    }
    for (gint64 view = 0; view < all; view++) {
        if (places[view]) {
            orbit->order[places[view] - 1].index = indices->len;
            numbers_add(indices, (double)view);
        }
    }
    orbit->order[count] = (SortedView){orbit->order[0].angle + 360, orbit->order[0].index};
    return read_thumbnails(session, recipe, indices, COLUMNS, ROWS, &orbit->views, error);
}

static const float *view_of(const Orbit *orbit, gint64 place)
{
    return thumbnail_at(&orbit->views, (gint64)orbit->order[place].index);
}

static double sense_of(const Recipe *recipe)
{
    return recipe->beam.counterclockwise ? -1 : 1;
}

static Line mirror_the_mean(const Orbit *orbit)
{
    g_auto(Thumbnails) mean = orbit->views;

    mean.count = 1;
    mean.values = g_new0(float, mean.width *mean.height);
    for (gint64 i = 0; i < orbit->steps; i++) {
        const float *from = view_of(orbit, i), *to = view_of(orbit, i + 1);
        const float weight = (float)(orbit->order[i + 1].angle - orbit->order[i].angle) / 720;
        for (gint64 k = 0; k < mean.width * mean.height; k++)
            mean.values[k] += weight * (from[k] + to[k]);
    }
    return find_symmetry(&mean, &mean, EXACT, orbit->recipe->straightening.row, NULL);
}

/* ---- Cone beams ---- */

/* One column of the bands at that angle, into every `pitch`th of `bands`. */
static void take_column(const Orbit *orbit, double angle, gint64 x, gint64 thickness, float *bands, gint64 pitch)
{
    const SortedView *order = orbit->order;
    gint64 low = 0, high = orbit->steps;

    if (orbit->is_full)
        angle -= 360 * floor((angle - order[0].angle) / 360);
    while (high - low > 1)
        *(order[(low + high) / 2].angle <= angle ? &low : &high) = (low + high) / 2;
    const double way = (angle - order[low].angle) / MAX(order[high].angle - order[low].angle, 1e-9);
    for (gint64 band = 0; band < orbit->views.height / thickness; band++) {
        double sum = 0;
        for (gint64 y = band * thickness; y < (band + 1) * thickness; y++)
            sum += (1 - way) * view_of(orbit, low)[y * pitch + x] + way * view_of(orbit, high)[y * pitch + x];
        bands[band * pitch] = way >= 0 && way <= 1 ? (float)(sum / (double)thickness) : NAN;
    }
}

/* Views of parallel rays, in thick bands: a few directions, `turn` degrees on from those that have an opposite. */
static Thumbnails gather_rays(const Orbit *orbit, double sense, double axis, double turn)
{
    const gint64 thickness = (orbit->views.height - 1) / BANDS + 1;
    const double first = orbit->order[0].angle, spare = MIN(orbit->order[orbit->steps].angle - first - 180, 180);
    Thumbnails rays = orbit->views;

    rays.count = DIRECTIONS;
    rays.height /= thickness;
    rays.origin[1] += rays.step[1] * (double)(thickness - 1) / 2;
    rays.step[1] *= (double)thickness;
    rays.values = g_new(float, rays.count *rays.height *rays.width);
    for (gint64 i = 0; i < rays.count * rays.width; i++) {
        const gint64 direction = i / rays.width, x = i % rays.width;
        const double fan =
            atan((rays.origin[0] + (double)x * rays.step[0] - axis) / orbit->recipe->beam.source_to_detector);
        take_column(orbit, first + turn + spare * ((double)direction + 0.5) / DIRECTIONS + sense * fan / DEGREE, x,
                    thickness, thumbnail_at(&rays, direction) + x, rays.width);
    }
    return rays;
}

typedef struct {
    const Orbit *orbit;
    const Line *start; /* or NULL */
    Line lines[2];     /* with the recipe's sense, and with the other */
} Senses;

static void mirror_rays(gint64 other, void *data)
{
    Senses *senses = data;
    const double sense = (other ? -1 : 1) * sense_of(senses->orbit->recipe);
    const double axis = senses->start ? senses->start->axis : senses->orbit->recipe->straightening.column;
    g_auto(Thumbnails) a = gather_rays(senses->orbit, sense, axis, 0), b = gather_rays(senses->orbit, sense, axis, 180);

    senses->lines[other] = find_symmetry(&a, &b, ROW_BY_ROW, senses->orbit->recipe->straightening.row, senses->start);
}

/* Both senses are compared about the same line. */
static void judge_cone(const Orbit *orbit, OrbitFinding *found)
{
    Senses senses = {orbit, NULL, {NO_LINE, NO_LINE}};
    const Line *lines = senses.lines;

    if (isnan(found->line.axis)) {
        run_at_once(2, mirror_rays, &senses);
        found->line = lines[isnan(lines[0].axis) || lines[1].misfit < 0.7 * lines[0].misfit];
    }
    if (isnan(found->line.axis))
        return;
    senses.start = &found->line;
    run_at_once(2, mirror_rays, &senses);
    if (MIN(lines[0].misfit, lines[1].misfit) < 0.7 * MAX(lines[0].misfit, lines[1].misfit) - 0.003)
        found->sense = lines[0].misfit < lines[1].misfit ? 1 : -1;
}

/* ---- Laminography ---- */

/* Of each row under a window: its sum, and its moment about the axis. */
static void sum_rows(const Thumbnails *views, const float *view, double axis, const double *window, double *sums)
{
    for (gint64 y = 0; y < views->height; y++) {
        for (gint64 x = 0; x < views->width; x++) {
            const double value = window[x] * view[y * views->width + x];
            sums[2 * y] += value;
            sums[2 * y + 1] += value * (views->origin[0] + (double)x * views->step[0] - axis);
        }
    }
}

/* Whatever its depth, a point moves down in proportion to its distance from the axis. So the moments' slope along the
 * rows foretells how the sums change from view to view, with the sign of the sense. */
static int judge_flow(const Orbit *orbit, double axis)
{
    const Recipe *recipe = orbit->recipe;
    const Thumbnails *views = &orbit->views;
    const double lean = (recipe->flipped ? -1 : 1) * recipe->beam.tilt * DEGREE,
                 distance = recipe->beam.source_to_detector;
    const double arc = (orbit->order[orbit->steps].angle - orbit->order[0].angle) * DEGREE;
    const double blur = MAX(1.5, fabs(sin(lean)) * arc / (double)orbit->steps * (double)views->width * views->step[0] /
                                     3 / views->step[1]);
    const gint64 reach = (gint64)(3 * blur), size = 2 * views->height;
    g_autofree double *sums = g_new0(double, size *(orbit->steps + 1)), *window = g_new(double, views->width);
    double agreements[SECTORS] = {0}, seen = 0, foretold = 0, sum = 0, squares = 0;

    for (gint64 x = 0; x < views->width; x++)
        window[x] = pow(sin(G_PI * ((double)x + 0.5) / (double)views->width), 2);
    for (gint64 i = 0; i <= orbit->steps; i++)
        sum_rows(views, view_of(orbit, i), axis, window, sums + i * size);
    for (gint64 i = 0; i < orbit->steps; i++) {
        const double step = (orbit->order[i + 1].angle - orbit->order[i].angle) * DEGREE * sense_of(recipe);
        for (gint64 y = reach + 1; y + reach + 1 < views->height; y++) {
            const double down = views->origin[1] + (double)y * views->step[1] - recipe->straightening.row;
            double change = 0, slope = 0;
            /* Only the finer detail, which the window's edges touch little. */
            for (gint64 k = -reach; k <= reach; k++) {
                const double *at = sums + i * size + 2 * (y + k),
                             weight = (double)k * exp(-pow((double)k / blur, 2) / 2);
                change += weight * (at[size] - at[0]);
                slope += weight * (at[3] - at[-1] + at[size + 3] - at[size - 1]);
            }
            slope *= step * (sin(lean) - (distance > 0 ? down * cos(lean) / distance : 0));
            agreements[i * SECTORS / orbit->steps] += change * slope;
            seen += change * change;
            foretold += slope * slope;
        }
    }
    for (int i = 0; i < SECTORS; i++) {
        sum += agreements[i];
        squares += agreements[i] * agreements[i];
    }
    const gboolean is_clear = sum * sum > 0.04 * seen * foretold && sum * sum > 0.6 * SECTORS * squares;
    return !is_clear ? 0 : sum > 0 ? 1 : -1;
}

gboolean measure_orbit(Session *session, const Recipe *recipe, OrbitFinding *found, GError **error)
{
    const Straightening *applied = &recipe->straightening;
    g_auto(Orbit) orbit = {0};

    *found = (OrbitFinding){.line = NO_LINE};
    if (recipe->views.count < FEWEST_VIEWS)
        return TRUE;
    if (!read_orbit(session, recipe, &orbit, error))
        return FALSE;
    found->is_full_turn = orbit.is_full;
    if (orbit.is_full)
        found->line = mirror_the_mean(&orbit);
    if (given_or(recipe->beam.tilt, 0) != 0)
        found->sense = judge_flow(&orbit, given_or(found->line.axis, applied->column));
    else
        judge_cone(&orbit, found);

    /* From the straightened views back to the detector. */
    const double rest = found->line.tilt * DEGREE;
    found->line.tilt += applied->tilt;
    found->line.axis =
        applied->column + (found->line.axis - applied->column) * cos(rest) / cos(found->line.tilt * DEGREE);
    return TRUE;
}
