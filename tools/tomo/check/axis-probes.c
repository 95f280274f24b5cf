/* The small runs that estimate the axis. */
#include "axis-parts.h"

/* The first two are as many as find-axis can use. */
enum { SEAM_VIEWS = 16, PAIRS = 12, BANDS = 12, SPREAD = 6 };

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

/* Adds find-axis for these views. Alone they would not show whether the angles are to be folded. */
static void add_search(Chain *chain, const Recipe *recipe, const GArray *indices)
{
    g_autofree SortedView *views = views_sorted(&recipe->views);
    g_autofree double *folded = g_new(double, recipe->views.count), *angles = g_new(double, indices->len);

    for (gint64 i = 0; i < recipe->views.count; i++)
        folded[(gint64)views[i].index] = views[i].angle;
    for (guint i = 0; i < indices->len; i++)
        angles[i] = folded[(gint64)g_array_index(indices, double, i)];
    chain_add(chain, "find-axis", "find-axis");
    chain_set_list(chain, "angles", angles, indices->len);
}

void add_some_frames(Chain *chain, const Recipe *recipe, const GArray *indices)
{
    Recipe some = recipe_plain(recipe);

    some.only_frames = indices;
    add_attenuation(chain, &some);
}

/* Runs a chain that ends in find-axis. `spacing` is the detector rows from one of its sinograms to the next. */
static gboolean collect(Session *session, const Recipe *recipe, Chain *chain, double spacing, AxisFinding *found,
                        GError **error)
{
    const double shift = (double)recipe->first_column;

    found->bin = 1;
    found->points = 2 * recipe->columns - 1;
    found->curve = g_new0(float, found->points);
    chain_add_memory_out(chain, found->curve, found->points);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(chain, error), 0, error);
    if (!run)
        return FALSE;
    found->axis = result_of(run, "find-axis", "axis") + shift;
    found->mirror = result_of(run, "find-axis", "mirror") + shift;
    found->wedge = result_of(run, "find-axis", "wedge") + shift;
    found->rival = result_of(run, "find-axis", "rival") + shift;
    found->uncertainty = result_of(run, "find-axis", "uncertainty");
    found->mirror_uncertainty = result_of(run, "find-axis", "mirror-uncertainty");
    found->wedge_uncertainty = result_of(run, "find-axis", "wedge-uncertainty");
    found->tilt = atan(result_of(run, "find-axis", "slope") / spacing) * 180 / G_PI;
    found->tilt_uncertainty = result_of(run, "find-axis", "slope-uncertainty") / spacing * 180 / G_PI;
    found->full_turn_axis = result_of(run, "find-axis", "full-turn-axis") + shift;
    return TRUE;
}

static gboolean search_sinograms(Session *session, const Recipe *recipe, AxisFinding *found, GError **error)
{
    const gint64 rows = recipe->scan->rows, step = (rows + BANDS - 1) / BANDS;
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(double));
    Chain chain = chain_begin(session);

    for (gint64 row = (rows - 1) % step / 2; row < rows; row += step)
        g_array_append_vals(indices, &(double){(double)row}, 1);
    add_some_frames(&chain, recipe, indices);
    chain_add(&chain, "find-axis", "find-axis");
    set_angles(&chain, &recipe->views);
    return collect(session, recipe, &chain, (double)step, found, error);
}

/* In bands of `size` rows of those views: the given ones, or else those that the filters make. */
static gboolean search_bands(Session *session, const Recipe *recipe, const GArray *indices, gint64 size, float *bands,
                             AxisFinding *found, GError **error)
{
    Chain chain = chain_begin(session);

    if (bands) {
        chain_add_memory_in(&chain, bands, recipe->columns, indices->len, recipe->scan->rows / size);
    } else {
        add_some_frames(&chain, recipe, indices);
        chain_add(&chain, "average-rows", NULL);
        chain_set_number(&chain, "size", (double)size);
        chain_add(&chain, "transpose-projections", NULL);
    }
    add_search(&chain, recipe, indices);
    return collect(session, recipe, &chain, (double)size, found, error);
}

/* The axis is rounded to a hundredth of a column, and the last bits of the bands can move it by a twentieth of that. */
static gboolean may_round_either_way(double axis)
{
    return fabs(100 * axis - round(100 * axis)) > 0.45;
}

/* A few whole projections cost less to read than a few rows of all, and their rows average out the noise. The filters
 * have the last word, so that a sound scan has the same axis in every release. */
static gboolean search_projections(Session *session, const Recipe *recipe, AxisFinding *found, GError **error)
{
    const gint64 rows = recipe->scan->rows, size = MAX(rows / CLAMP(rows / 4, 3, BANDS), 1);
    g_autoptr(GArray) indices = choose_views(recipe);
    g_autofree float *bands = NULL;
    g_autoptr(GError) failure = NULL;

    /* The filters keep their means on the device, and so may fit a budget that this does not. */
    if (!average_views(session, recipe, indices, size, &bands, &failure) && failure->code != BF_ERROR_MEMORY) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (!search_bands(session, recipe, indices, size, bands, found, error))
        return FALSE;
    if (!bands || !may_round_either_way(found->axis))
        return TRUE;
    g_clear_pointer(&found->curve, g_free);
    return search_bands(session, recipe, indices, size, NULL, found, error);
}

gboolean probe_frames(Session *session, const Recipe *recipe, AxisFinding *found, GError **error)
{
    return scan_main_role(recipe->scan) == SINOGRAMS ? search_sinograms(session, recipe, found, error)
                                                     : search_projections(session, recipe, found, error);
}

gboolean probe_bands(Session *session, const Recipe *recipe, const Bands *bands, AxisFinding *found, GError **error)
{
    g_autoptr(GArray) indices = choose_views(recipe);
    const gint64 views = indices->len, columns = bands->columns, last = bands->count - 1;
    g_autofree float *values = g_new(float, bands->count *views *columns);
    Chain chain = chain_begin(session);

    for (gint64 i = 0; i < bands->count * views; i++)
        memcpy(values + i * columns,
               bands->values + (i / views * bands->views + (gint64)g_array_index(indices, double, i % views)) * columns,
               sizeof(float) * columns);
    chain_add_memory_in(&chain, values, columns, views, bands->count);
    add_search(&chain, recipe, indices);
    return collect(session, recipe, &chain, last ? (bands->rows[last] - bands->rows[0]) / (double)last : 1, found,
                   error);
}

gboolean probe_slices(Session *session, const Recipe *recipe, const Binned *binned, const double *angles, double guess,
                      Reading *found, Reading *rival, GError **error)
{
    const Bands *bands = &binned->bands;
    const double bin = (double)binned->bin, shift = (double)recipe->first_column + (bin - 1) / 2;
    Chain chain = chain_begin(session);

    chain_add_memory_in(&chain, bands->values, bands->columns, bands->views, bands->count);
    chain_add(&chain, "axis-from-slices", "slices");
    chain_set_list(&chain, "angles", angles, bands->views);
    chain_set_number(&chain, "guess", guess >= shift ? (guess - shift) / bin : -1);
    chain_add(&chain, "null", NULL);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    if (!run)
        return FALSE;
    *found = (Reading){result_of(run, "slices", "axis") * bin + shift, result_of(run, "slices", "uncertainty") * bin};
    *rival =
        (Reading){result_of(run, "slices", "rival") * bin + shift, result_of(run, "slices", "rival-uncertainty") * bin};
    return TRUE;
}

gboolean probe_texture(Session *session, const Recipe *recipe, const Bands *bands, Texture *found, GError **error)
{
    Chain chain = chain_begin(session);

    chain_add_memory_in(&chain, bands->values, bands->columns, bands->views, bands->count);
    chain_add(&chain, "axis-from-texture", "texture");
    set_angles(&chain, &recipe->views);
    chain_add(&chain, "null", NULL);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    if (!run)
        return FALSE;
    *found = (Texture){
        {result_of(run, "texture", "axis") + (double)recipe->first_column, result_of(run, "texture", "uncertainty")},
        result_of(run, "texture", "lead"),
        result_of(run, "texture", "fit")};
    return TRUE;
}
