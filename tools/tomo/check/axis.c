#include "axis.h"

/* The first three are as many as find-axis can use. */
enum { SEAM_VIEWS = 16, PAIRS = 12, NARROWEST = 16, BANDS = 12, SPREAD = 6 };

#define ADVICE "compare slices with --try-axis FROM:TO:STEP, and give the best with --axis COLUMN"

/* The number of views up to that angle. */
static gint64 views_until(const SortedView *views, gint64 count, double angle)
{
    gint64 found = 0;
    while (found < count && views[found].angle <= angle + 1e-3)
        found++;
    return found;
}

static void mark(gboolean *wanted, const SortedView *views, gint64 count, gint64 first, gint64 end)
{
    for (gint64 i = MAX(first, 0); i < MIN(end, count); i++)
        wanted[(gint64)views[i].index] = TRUE;
}

/* The views at both ends of the first half turn, and pairs of opposite ones. For a half turn, those
 * that would be opposite if it were a full one. */
static GArray *choose_views(const Recipe *recipe)
{
    const gint64 count = recipe->views.count;
    const double range = views_range(&recipe->views), apart = range < 198 ? 90 : 180;
    const int pairs = range < 198 ? SPREAD : PAIRS;
    g_autofree SortedView *views = views_sorted(&recipe->views);
    g_autofree gboolean *wanted = g_new0(gboolean, count);
    GArray *indices = g_array_new(FALSE, FALSE, sizeof(double));

    const gint64 half = views_until(views, count, views[0].angle + 180);
    mark(wanted, views, count, 0, SEAM_VIEWS);
    mark(wanted, views, count, half - SEAM_VIEWS, half + 1);
    for (int pair = 0; pair < pairs && range > apart; pair++) {
        const gint64 view = views_until(views, count, views[0].angle + (range - apart) * pair / pairs) - 1;
        const gint64 opposite = views_until(views, count, views[view].angle + apart);
        mark(wanted, views, count, view, view + 1);
        mark(wanted, views, count, opposite - 1, opposite + 1);
    }
    for (gint64 i = 0; i < count; i++)
        if (wanted[i])
            g_array_append_vals(indices, &(double){(double)i}, 1);
    return indices;
}

/* Attenuation of only these frames of the scan. */
static void add_some_frames(Chain *chain, const Recipe *recipe, const GArray *indices)
{
    Recipe some = recipe_plain(recipe);

    some.only_frames = indices;
    add_attenuation(chain, &some);
}

/* These end in find-axis, and return the detector rows from one of its sinograms to the next. */
static gint64 search_sinograms(Chain *chain, const Recipe *recipe)
{
    const gint64 rows = recipe->scan->rows, step = (rows + BANDS - 1) / BANDS;
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(double));

    for (gint64 row = (rows - 1) % step / 2; row < rows; row += step)
        g_array_append_vals(indices, &(double){(double)row}, 1);
    add_some_frames(chain, recipe, indices);
    chain_add(chain, "find-axis", "find-axis");
    set_angles(chain, &recipe->views);
    return step;
}

/* A few whole projections cost less to read than a few rows of all, and their rows average out the noise. */
static gint64 search_projections(Chain *chain, const Recipe *recipe)
{
    const gint64 rows = recipe->scan->rows, size = MAX(rows / CLAMP(rows / 4, 3, BANDS), 1);
    g_autoptr(GArray) indices = choose_views(recipe);
    g_autofree double *angles = g_new(double, indices->len);

    for (guint i = 0; i < indices->len; i++)
        angles[i] = recipe->views.angles[(gint64)g_array_index(indices, double, i)];
    add_some_frames(chain, recipe, indices);
    chain_add(chain, "average-rows", NULL);
    chain_set_number(chain, "size", (double)size);
    chain_add(chain, "transpose-projections", NULL);
    chain_add(chain, "find-axis", "find-axis");
    chain_set_list(chain, "angles", angles, indices->len);
    return size;
}

static gboolean collect(Session *session, const Recipe *recipe, Chain *chain, gint64 bin, gint64 spacing,
                        AxisFinding *found, GError **error)
{
    const double factor = (double)bin, shift = (double)recipe->first_column + (factor - 1) / 2;

    found->bin = bin;
    found->points = 2 * (recipe->columns / bin) - 1;
    found->curve = g_new0(float, found->points);
    chain_add_memory_out(chain, found->curve, found->points);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(chain, error), 0, error);
    if (!run)
        return FALSE;
    found->axis = result_of(run, "find-axis", "axis") * factor + shift;
    found->mirror = result_of(run, "find-axis", "mirror") * factor + shift;
    found->wedge = result_of(run, "find-axis", "wedge") * factor + shift;
    found->rival = result_of(run, "find-axis", "rival") * factor + shift;
    found->uncertainty = result_of(run, "find-axis", "uncertainty") * factor;
    found->mirror_uncertainty = result_of(run, "find-axis", "mirror-uncertainty") * factor;
    found->wedge_uncertainty = result_of(run, "find-axis", "wedge-uncertainty") * factor;
    found->tilt = atan(result_of(run, "find-axis", "slope") / (double)spacing) * 180 / G_PI;
    found->tilt_uncertainty = result_of(run, "find-axis", "slope-uncertainty") / (double)spacing * 180 / G_PI;
    found->full_turn = result_of(run, "find-axis", "full-turn") == 1;
    return TRUE;
}

static gboolean is_sure(const Recipe *recipe, const AxisFinding *found, GError **error)
{
    const double range = views_range(&recipe->views), tolerance = MAX(1.5, (double)recipe->columns / 500);
    const double apart = fabs(found->mirror - found->wedge);

    if (isnan(found->axis) && range < 160)
        return tomo_fail(
            error, BF_ERROR_INPUT,
            "the views span %g degrees, and finding the axis takes a half turn; check the angles, or " ADVICE, range);
    if (isnan(found->axis))
        return tomo_fail(error, BF_ERROR_INPUT,
                         "found no axis: views half a turn apart are no mirror images. The angles may be wrong, or the "
                         "sample may have moved or be too faint; " ADVICE);
    if (!isnan(found->rival))
        return tomo_fail(error, BF_ERROR_INPUT,
                         "the axis is ambiguous: columns %.1f and %.1f fit equally well; " ADVICE, found->axis,
                         found->rival);
    if (apart > tolerance && apart > 5 * hypot(found->mirror_uncertainty, found->wedge_uncertainty))
        return tomo_fail(error, BF_ERROR_INPUT,
                         "the estimates of the axis disagree: %.2f from opposite views, %.2f from the sinogram's "
                         "spectrum. The angles may be wrong, or the sample may have moved; " ADVICE,
                         found->mirror, found->wedge);
    return found->uncertainty <= tolerance ||
           tomo_fail(error, BF_ERROR_INPUT, "the axis is too uncertain, at %.1f +- %.1f; " ADVICE, found->axis,
                     found->uncertainty);
}

static void warn_of_finding(Session *session, const Recipe *recipe, const AxisFinding *found)
{
    const double at_ends = fabs(tan(found->tilt * G_PI / 180)) * (double)recipe->scan->rows / 2;

    if (found->full_turn)
        session_warn(session, "full-turn",
                     "the views look like a full turn, but the angles give a half turn, so the slices are probably "
                     "wrong; give --arc 360, or the true angles");
    if (at_ends > 0.5 && fabs(found->tilt) > 3 * found->tilt_uncertainty)
        session_warn(session, "axis-tilted",
                     "the axis has a tilt of %.3f degrees, so it is %.1f columns off in the first and last rows, which "
                     "blurs their slices; align the stage, or reconstruct ranges of --rows with an --axis each",
                     found->tilt, at_ends);
}

gboolean find_axis(Session *session, const Recipe *recipe, const Bands *bands G_GNUC_UNUSED, AxisFinding *found,
                   double *axis, GError **error)
{
    if (recipe->columns < NARROWEST || recipe->views.count < 4)
        return tomo_fail(error, BF_ERROR_INPUT, "finding the axis takes %d columns and 4 views; give --axis COLUMN",
                         NARROWEST);
    Chain chain = chain_begin(session);
    const gint64 spacing = scan_main_role(recipe->scan) == SINOGRAMS ? search_sinograms(&chain, recipe)
                                                                     : search_projections(&chain, recipe);
    if (!collect(session, recipe, &chain, 1, spacing, found, error) || !is_sure(recipe, found, error))
        return FALSE;
    /* As it is printed, so that giving that number repeats the result. */
    *axis = round(100 * found->axis) / 100;
    session_agree(session, axis, 1);
    session_note(session, "axis: %.2f +- %.2f", *axis, found->uncertainty);
    warn_of_finding(session, recipe, found);
    if (found->uncertainty > 0.5)
        session_warn(session, "axis-uncertain", "the axis is known only to +- %.1f columns; " ADVICE,
                     found->uncertainty);
    return TRUE;
}

gboolean review_axis(Session *session, const Recipe *recipe, const Bands *bands, AxisFinding *found, GError **error)
{
    const gint64 bin = 1;

    if (recipe->columns / bin < NARROWEST || recipe->views.count < 4)
        return TRUE;
    Chain chain = chain_begin(session);
    chain_add_memory_in(&chain, bands->values + bands->count / 2 * bands->views * bands->columns, bands->columns,
                        bands->views, 1);
    chain_add(&chain, "find-axis", "find-axis");
    set_angles(&chain, &recipe->views);
    /* The slices are stored, so only an interrupt may still fail the run. */
    g_autoptr(GError) failure = NULL;
    if (!collect(session, recipe, &chain, bin, 1, found, &failure)) {
        g_clear_pointer(&found->curve, g_free);
        session_warn(session, "not-checked", "the axis and the angles were not checked: %s", failure->message);
        return failure->code != BF_ERROR_CANCELLED || tomo_fail(error, BF_ERROR_CANCELLED, "%s", failure->message);
    }
    warn_of_finding(session, recipe, found);
    if (is_sure(recipe, found, NULL) && !isnan(found->wedge) &&
        fabs(found->axis - recipe->axis) > (double)bin + 5 * found->uncertainty)
        session_warn(session, "axis-contradicted",
                     "the middle sinogram puts the axis at %.2f +- %.2f, not at the given %g", found->axis,
                     found->uncertainty, recipe->axis);
    return TRUE;
}
