/* Finds the shifts that leave the least of the views unexplained by any volume, on ever finer detail.
 *
 * To reconstruct and project again is to fit each trace's series. A volume follows slow shifts almost fully, so fitting
 * one view at a time would take many rounds. Each round here solves for all shifts together, by conjugate gradients. */
#include "align-traces.h"
#include "geometry.h"

enum { COLUMNS = 160, ROWS = 96, MOST_SAMPLES = 32 << 20 };
enum { BEST = 160, COARSE_ROUNDS = 4, MOST_ROUNDS = 8, MOST_STEPS = 40, PROBES = 2, CLEAR_GAIN = 8 };

/* How far a sample that leaves the detector is taken to reach, in half widths. */
static const double WIDE = 2;

/* A trace whose values are now what its series leaves over, and whose slopes are their series. */
typedef struct {
    gint64 trace;
    Limit limit;
    double weight;
    double worth[2]; /* what it tells of the shifts across and down; 0 where its slope is only noise */
} Witness;

typedef struct {
    Traces traces;
    const Views *angles;
    gint64 views;
    double *series[PARITIES];
    int terms[PARITIES];
    double *shifts;  /* all across, then all down; so are the other vectors */
    double prior[2]; /* one over the shifts' variance */
    Witness *witnesses;
    gint64 count;
    int most_steps;
    double *diagonal;
    const double *step; /* that the pieces work on, or NULL for what is left over */
    double *pieces;
} Aligner;

static void aligner_clear(Aligner *aligner)
{
    for (Parity parity = 0; parity < PARITIES; parity++)
        g_free(aligner->series[parity]);
    g_free(aligner->traces.values);
    g_free(aligner->shifts);
    g_free(aligner->witnesses);
    g_free(aligner->diagonal);
    g_free(aligner->pieces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Aligner, aligner_clear)

static gboolean is_exact(const Aligner *aligner)
{
    return aligner->traces.is_mirrored && aligner->traces.is_whole;
}

/* ---- The witnesses ---- */

static void extend_series(Aligner *aligner)
{
    int needed[PARITIES] = {0};

    for (gint64 i = 0; i < (gint64)KINDS * aligner->traces.down * aligner->traces.across; i++) {
        const Limit limit = trace_limit(&aligner->traces, i / KINDS, (int)(i % KINDS));
        needed[limit.parity] = MAX(needed[limit.parity], limit.terms);
    }
    for (Parity parity = 0; parity < PARITIES; parity++) {
        if (needed[parity] <= aligner->terms[parity])
            continue;
        g_free(aligner->series[parity]);
        aligner->series[parity] = make_series(aligner->angles, parity, needed[parity]);
        aligner->terms[parity] = needed[parity];
    }
}

/* Returns the variance about the series, and in `fitted` the series' own power. `rest` is room for the views. */
static double split_trace(const Aligner *aligner, gint64 trace, int kind, double *rest, double *fitted)
{
    const Limit limit = trace_limit(&aligner->traces, trace, kind);
    float *values = trace_at(&aligner->traces, trace, kind);

    for (gint64 i = 0; i < aligner->views; i++)
        rest[i] = values[i];
    remove_series(aligner->series[limit.parity], limit.terms, aligner->views, rest);
    *fitted = 0;
    for (gint64 i = 0; i < aligner->views; i++) {
        *fitted += (values[i] - rest[i]) * (values[i] - rest[i]);
        values[i] = (float)(kind == TRACE ? rest[i] : values[i] - rest[i]);
    }
    return dot(rest, rest, aligner->views) / (double)(aligner->views - limit.terms);
}

static void hear_piece(gint64 piece, void *data)
{
    const Aligner *aligner = data;
    g_autofree double *rest = g_new(double, aligner->views);

    for (gint64 trace = piece; trace < aligner->count; trace += PIECES) {
        Witness *witness = &aligner->witnesses[trace];
        double powers[KINDS], variance = 0;
        *witness = (Witness){.trace = trace, .limit = trace_limit(&aligner->traces, trace, TRACE)};
        for (int kind = 0; kind < KINDS && witness->limit.terms; kind++) {
            const double noise = split_trace(aligner, trace, kind, rest, &powers[kind]), terms = witness->limit.terms;
            /* Nothing is trusted to better than a hundredth of a pixel, or than floats hold. */
            variance += kind == TRACE ? noise + 1e-10 * powers[kind] / (double)aligner->views
                                      : 1e-4 * powers[kind] / (double)aligner->views;
            if (kind != TRACE && powers[kind] > noise * (2 * terms + 6 * sqrt(terms) + 8))
                witness->worth[kind - BY_ACROSS] = powers[kind] / (terms + 1);
        }
        witness->weight = variance > 0 ? 1 / variance : 0;
        witness->worth[0] *= witness->weight;
        witness->worth[1] *= witness->weight;
    }
}

/* Keeps those that tell the most of either shift. */
static void call_witnesses(Aligner *aligner)
{
    const gint64 all = aligner->count = (gint64)aligner->traces.down * aligner->traces.across;
    g_autofree double *worths = g_new(double, all);
    double least[2];

    extend_series(aligner);
    aligner->witnesses = g_renew(Witness, aligner->witnesses, all);
    run_at_once(PIECES, hear_piece, aligner);
    for (int side = 0; side < 2; side++) {
        for (gint64 i = 0; i < all; i++)
            worths[i] = aligner->witnesses[i].worth[side];
        least[side] = all > BEST ? quantile(worths, all, 1 - (double)BEST / (double)all) : 0;
    }
    aligner->count = 0;
    for (gint64 i = 0; i < 2 * aligner->views; i++)
        aligner->diagonal[i] = aligner->prior[i / aligner->views];
    for (const Witness *one = aligner->witnesses; one < aligner->witnesses + all; one++) {
        if (!(one->worth[0] > least[0] || one->worth[1] > least[1]))
            continue;
        for (int side = 0; side < 2; side++) {
            float *slopes = trace_at(&aligner->traces, one->trace, BY_ACROSS + side);
            for (gint64 i = 0; i < aligner->views; i++) {
                slopes[i] = one->worth[side] > 0 ? slopes[i] : 0;
                aligner->diagonal[side * aligner->views + i] += one->weight * slopes[i] * slopes[i];
            }
        }
        aligner->witnesses[aligner->count++] = *one;
    }
}

/* ---- The normal equations ---- */

static void pull_piece(gint64 piece, void *data)
{
    const Aligner *aligner = data;
    const gint64 views = aligner->views;
    const double *step = aligner->step;
    double *sums = memset(aligner->pieces + 3 * views * piece, 0, 2 * sizeof(double) * views), *rest = sums + 2 * views;

    for (const Witness *one = aligner->witnesses + piece; one < aligner->witnesses + aligner->count; one += PIECES) {
        const float *left_over = trace_at(&aligner->traces, one->trace, TRACE),
                    *across = trace_at(&aligner->traces, one->trace, BY_ACROSS),
                    *down = trace_at(&aligner->traces, one->trace, BY_DOWN);
        for (gint64 i = 0; i < views; i++)
            rest[i] = one->weight * (step ? across[i] * step[i] + down[i] * step[views + i] : left_over[i]);
        if (step)
            remove_series(aligner->series[one->limit.parity], one->limit.terms, views, rest);
        for (gint64 i = 0; i < views; i++) {
            sums[i] += across[i] * rest[i];
            sums[views + i] += down[i] * rest[i];
        }
    }
}

/* The misfit's curvature times `step`; without one, its slope. */
static void pull(Aligner *aligner, const double *step, double *pulls)
{
    aligner->step = step;
    run_at_once(PIECES, pull_piece, aligner);
    for (gint64 i = 0; i < 2 * aligner->views; i++) {
        pulls[i] = aligner->prior[i / aligner->views] * (step ? step : aligner->shifts)[i];
        for (gint64 piece = 0; piece < PIECES; piece++)
            pulls[i] += aligner->pieces[3 * aligner->views * piece + i];
    }
}

/* Uses up `rest`, the right side. It ends once even shifts that only the prior holds are within `enough`. */
static void solve(Aligner *aligner, double *rest, double *solution, double enough)
{
    const gint64 size = 2 * aligner->views;
    g_autofree double *direction = g_new0(double, size), *pulls = g_new(double, size);
    double before = INFINITY;

    memset(solution, 0, sizeof(double) * size);
    for (int step = 0; step < aligner->most_steps; step++) {
        double now = 0, left = 0;
        for (gint64 i = 0; i < size; i++) {
            now += rest[i] * rest[i] / aligner->diagonal[i];
            left += pow(rest[i] / aligner->prior[i / aligner->views], 2) / (double)aligner->views;
        }
        if (!(left > enough * enough))
            return;
        for (gint64 i = 0; i < size; i++)
            direction[i] = rest[i] / aligner->diagonal[i] + now / before * direction[i];
        pull(aligner, direction, pulls);
        const double length = now / dot(direction, pulls, size);
        for (gint64 i = 0; i < size; i++) {
            solution[i] += length * direction[i];
            rest[i] -= length * pulls[i];
        }
        before = now;
    }
}

/* ---- What no view can tell ---- */

/* Takes the sample's place out of the vector: a sine and cosine across, and a constant down. Returns the constant
 * across, which is the axis, and takes that out too if `all`. */
static double remove_place(const Aligner *aligner, double *vector, gboolean all)
{
    const gint64 views = aligner->views;
    g_autofree double *place = make_series(aligner->angles, ODD, 2), *level = g_new(double, views);
    double mean = 0;

    for (gint64 i = 0; i < views; i++) {
        level[i] = 1;
        mean += vector[views + i] / (double)views;
    }
    remove_series(place, 2, views, level);
    remove_series(place, 2, views, vector);
    const double constant = dot(level, vector, views) / MAX(dot(level, level, views), 1e-9);
    for (gint64 i = 0; i < views; i++) {
        vector[i] -= all ? constant * level[i] : 0;
        vector[views + i] -= mean;
    }
    return constant;
}

/* Shifts as slow as the series of the lowest order are not seen at all. They are taken to be as strong as the next
 * faster ones, of which a drift has more than jitter has. */
static double hidden_shifts(const Aligner *aligner, gint64 side)
{
    const gint64 views = aligner->views;
    const double *shifts = aligner->shifts + side * views;
    int unseen = (int)views / 4;
    double power = 0;

    for (const Witness *one = aligner->witnesses; one < aligner->witnesses + aligner->count; one++)
        unseen = one->worth[side] > 0 ? MIN(unseen, one->limit.terms) : unseen;
    /* Some are the sample's place, and the next few show in the traces of higher order. */
    unseen -= is_exact(aligner) ? unseen : 2 - (int)side;
    if (unseen <= 0)
        return 0;
    const int terms = 2 * unseen + 5;
    g_autofree double *slow = make_series(aligner->angles, EITHER, terms);
    for (gint64 k = 0; k < terms; k++)
        power += pow(dot(slow + k * views, shifts, views), 2);
    return sqrt(MAX(power / 2, unseen * dot(shifts, shifts, views) / (double)views) / (double)views);
}

/* Slow shifts can also take up a part of what beam hardening or scatter leave over. True ones jitter, or explain far
 * more than they leave, which is about 1 for each witness and view. */
static gboolean are_clear(Aligner *aligner)
{
    const gint64 size = 2 * aligner->views;
    const double *shifts = aligner->shifts;
    g_autofree double *pulls = g_new(double, size);

    pull(aligner, shifts, pulls);
    return dot(shifts, shifts + 1, size - 1) < 0.4 * dot(shifts, shifts, size) ||
           dot(shifts, pulls, size) > CLEAR_GAIN * (double)(aligner->views * aligner->count);
}

/* The mean of the inverse curvature's diagonal, from a few vectors of random signs. Traces share some of their errors,
 * which doubles it, and sampling adds a hundredth of a pixel. */
static void find_errors(Aligner *aligner, double errors[2])
{
    const gint64 views = aligner->views;
    g_autofree double *signs = g_new(double, 6 * views);
    double *rest = signs + 2 * views, *solution = rest + 2 * views, sums[2] = {0}, told[2] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int probe = 0; probe < PROBES; probe++) {
        for (gint64 i = 0; i < 2 * views; i++)
            signs[i] = (g_rand_boolean(random) ? 1 : -1) * aligner->prior[i / views];
        remove_place(aligner, signs, TRUE);
        solve(aligner, memcpy(rest, signs, 2 * sizeof(double) * views), solution, 0.02);
        for (gint64 side = 0; side < 2; side++)
            sums[side] += dot(signs + side * views, solution + side * views, views) / pow(aligner->prior[side], 2);
    }
    for (gint64 i = 0; i < 2 * aligner->count; i++)
        told[i % 2] += aligner->witnesses[i / 2].worth[i % 2];
    for (int side = 0; side < 2; side++)
        errors[side] = told[side] > 0 ? sqrt(2 * MAX(sums[side], 0) / (double)(PROBES * views) + 1e-4) : INFINITY;
}

/* ---- The rounds ---- */

static void place_curves(Traces *traces, double axis)
{
    const Thumbnails *views = traces->views;
    const double first = views->origin[0], last = first + (double)(views->width - 1) * views->step[0];
    double most = 0;

    for (gint64 i = 0; i < views->count; i++)
        most = MAX(most, fabs(traces->shifts[0][i]));
    traces->centre =
        traces->is_mirrored ? CLAMP(axis, first + (last - first) / 8, last - (last - first) / 8) : (first + last) / 2;
    const double near = MIN(traces->centre - first, last - traces->centre), far = last - first - near;
    traces->radius = traces->is_whole ? far + most + views->step[0] : MAX(near - most / 2, near / 2);
    traces->reach = traces->is_whole ? far : MAX(WIDE * (last - first) / 2, MAX(axis - first, last - axis));
}

/* Where the orders are not exact, what they leave over can pass for slow shifts. Those must not vouch for themselves.
 */
static double variance_of(const Aligner *aligner, const double *shifts)
{
    const gint64 views = aligner->views;
    const int terms = is_exact(aligner) ? 0 : (int)MIN(views / 4, 15);
    g_autofree double *slow = make_series(aligner->angles, EITHER, terms),
                      *fast = g_memdup2(shifts, sizeof(double) * views);

    remove_series(slow, terms, views, fast);
    return dot(fast, fast, views) / (double)(views - terms);
}

/* Returns by how much the shifts have changed. */
static double run_round(Aligner *aligner, double detail, gboolean is_late, double *axis)
{
    const gint64 views = aligner->views;
    g_autofree double *slope = g_new(double, 2 * views), *step = g_new(double, 2 * views);

    place_curves(&aligner->traces, *axis);
    traces_choose(&aligner->traces, detail);
    traces_take(&aligner->traces);
    call_witnesses(aligner);
    pull(aligner, NULL, slope);
    solve(aligner, slope, step, 0.05 / detail);
    for (gint64 i = 0; i < 2 * views; i++)
        aligner->shifts[i] -= step[i];
    const double constant = remove_place(aligner, aligner->shifts, TRUE);
    if (aligner->traces.is_mirrored)
        *axis = aligner->traces.centre + constant;
    /* Until fine detail has spoken, there may be more to find. */
    for (gint64 side = 0; side < 2; side++)
        aligner->prior[side] = 1 / MAX(variance_of(aligner, aligner->shifts + side * views), is_late ? 0.01 : 1);
    remove_place(aligner, step, TRUE);
    return sqrt(dot(step, step, 2 * views) / (double)views +
                (aligner->traces.is_mirrored ? constant * constant / 4 : 0));
}

/* A sample may all but fill the detector, which leaves too few columns for find_air(). */
static gboolean has_clear_edges(const Thumbnails *views)
{
    g_autofree double *shares = g_new(double, views->count), *sums = g_new(double, views->width);

    for (gint64 i = 0; i < views->count; i++) {
        const float *view = thumbnail_at(views, i);
        double most = 1e-30;
        memset(sums, 0, sizeof(double) * views->width);
        for (gint64 y = 0; y < views->height; y++)
            for (gint64 x = 0; x < views->width; x++)
                sums[x] += *view++;
        for (gint64 x = 0; x < views->width; x++)
            most = MAX(most, sums[x]);
        shares[i] = MAX(fabs(sums[0]), fabs(sums[views->width - 1])) / most;
    }
    return quantile(shares, views->count, 0.8) < 0.02;
}

static Aligner aligner_begin(const Recipe *recipe, const Thumbnails *views, const Air *air, double axis)
{
    const double width = (double)views->width * views->step[0], height = (double)views->height * views->step[1];
    const double source = recipe->beam.source_to_detector > 0 ? recipe->beam.source_to_detector : INFINITY;
    const gboolean has_air = air->left && air->right, is_whole = has_air || has_clear_edges(views);
    double *shifts = g_new0(double, 2 * views->count);

    return (Aligner){
        .traces = {.views = views,
                   .is_whole = is_whole,
                   .is_mirrored =
                       recipe->beam.is_parallel && (is_whole || fabs(axis - views->origin[0] - width / 2) < width / 4),
                   .air = has_air ? MAX(views->width / 32, 1) : 1,
                   .source = source,
                   .climb = width / 2 * (fabs(sin(given_or(recipe->beam.tilt, 0) * G_PI / 180)) + height / 2 / source),
                   .shifts = {shifts, shifts + views->count}},
        .angles = &recipe->views,
        .views = views->count,
        .shifts = shifts,
        .prior = {pow(width / 20, -2), pow(MAX(height / 20, 2), -2)},
        .diagonal = g_new(double, 2 * views->count),
        .pieces = g_new(double, 3 * views->count * PIECES)};
}

/* Shifts by chance have a mean too, and to leave that out would blur the slices as a wrong axis does. */
static void keep_axis(Aligner *aligner, double given, double *axis)
{
    const double off = *axis - given, chance = 2.3 / sqrt(aligner->prior[0] * (double)aligner->views);

    if (!(fabs(off) < 0.5 + 4 * chance))
        return;
    for (gint64 i = 0; i < aligner->views; i++)
        aligner->shifts[i] += off;
    remove_place(aligner, aligner->shifts, FALSE);
    *axis = given;
}

gboolean align_views(Session *session, const Recipe *recipe, const Air *air, double axis, Aim aim, Alignment *found,
                     GError **error)
{
    const gint64 count = recipe->views.count, rows = CLAMP(MOST_SAMPLES / COLUMNS / count, 16, ROWS);
    g_auto(Thumbnails) views = {0};

    if (!can_align(recipe))
        return tomo_fail(error, BF_ERROR_INPUT, "--align takes %d columns and %d views", FEWEST_ALIGNED_COLUMNS,
                         FEWEST_ALIGNED_VIEWS);
    if (!read_thumbnails(session, recipe, NULL, COLUMNS, rows, &views, error))
        return FALSE;
    g_auto(Aligner) aligner = aligner_begin(recipe, &views, air, axis);
    aligner.most_steps = aim == ROUGHLY ? MOST_STEPS / 4 : MOST_STEPS;
    found->axis = given_or(axis, views.origin[0] + (double)(views.width - 1) / 2 * views.step[0]);
    for (int round = 0; round < (aim == ROUGHLY ? COARSE_ROUNDS + 1 : MOST_ROUNDS); round++) {
        if (g_atomic_int_get(&session->cancelled))
            return tomo_fail(error, BF_ERROR_CANCELLED, "interrupted");
        const double change = run_round(&aligner, MIN(exp2(round - COARSE_ROUNDS), aim == ROUGHLY ? 0.5 : 1),
                                        round >= COARSE_ROUNDS - 1, &found->axis);
        if (round >= COARSE_ROUNDS && change < 0.03)
            break;
    }
    found->are_clear = are_clear(&aligner);
    if (!aligner.traces.is_mirrored)
        found->axis = NAN;
    if (aim == ABOUT_THE_AXIS)
        keep_axis(&aligner, axis, &found->axis);
    find_errors(&aligner, found->scatter);
    for (gint64 side = 0; side < 2; side++) {
        const double *shifts = aligner.shifts + side * count;
        const double doubt = found->are_clear ? 0 : sqrt(dot(shifts, shifts, count) / (double)count);
        found->errors[side] = hypot(found->scatter[side], MAX(doubt, hidden_shifts(&aligner, side)));
    }
    for (gint64 side = 0; side < 2; side++)
        found->shifts[side] =
            recipe_keep(recipe, g_array_append_vals(numbers_new(), aligner.shifts + side * count, count));
    return TRUE;
}
