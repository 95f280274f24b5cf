/* What an iterative method takes from the data: the size of its grid, and its strength or its iterations. */
#include "recipe.h"

enum { GLIMPSED_VIEWS = 12, GLIMPSED_ROWS = 32, SEARCHED_ROWS = 8 };

Solver solver_draft(const Options *options)
{
    return (Solver){.method = method_is_iterative(options->method) ? options->method : NULL,
                    .iterations = options->iterations,
                    .strength = options->strength,
                    .low = options->bounds[0],
                    .high = options->bounds[1],
                    .support = {options->support[0], options->support[1], options->support[2]}};
}

/* The attenuation of a few views in a few rows. */
typedef struct {
    GArray *rows;
    gint64 views, columns;
    float *values; /* as sinograms */
} Glimpse;

static void glimpse_clear(Glimpse *glimpse)
{
    g_clear_pointer(&glimpse->rows, g_array_unref);
    g_free(glimpse->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Glimpse, glimpse_clear)

static gboolean take_glimpse(Session *session, const Recipe *recipe, Glimpse *glimpse, GError **error)
{
    g_autoptr(GArray) views = spread_indices(0, recipe->views.count, GLIMPSED_VIEWS);
    Chain chain = chain_begin(session);
    Recipe few = *recipe;

    few.corrections.rings = NULL;
    few.corrections.zingers = FALSE;
    recipe_keep_views(&few, numbers_pick(recipe->views.kept, views));
    *glimpse =
        (Glimpse){spread_indices(0, recipe_slices(recipe), GLIMPSED_ROWS), views->len, recipe_columns(recipe), NULL};
    const gint64 floats = glimpse->rows->len * glimpse->views * glimpse->columns;
    glimpse->values = g_new0(float, floats);
    add_sinograms(&chain, &few);
    chain_add(&chain, "pick", NULL);
    chain_set_array(&chain, "indices", glimpse->rows);
    chain_add_memory_out(&chain, glimpse->values, floats);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    return run != NULL;
}

/* The greatest attenuation at the edge of the slice's circle, beyond noise and as a share of the sample's own. */
static double edge_share(const Recipe *recipe, const Glimpse *glimpse)
{
    const gint64 columns = glimpse->columns, span = MAX(columns / 64, MIN(columns, 3));
    const double axis = recipe_own_axis(recipe), half = (double)recipe->window.size / 2;
    const gint64 left = CLAMP(lround(axis + 0.5 - half), 0, columns - span);
    const gint64 right = CLAMP(lround(axis + 0.5 + half), span, columns) - span;
    /* In half acquisition the edge near the axis lies inside the sample. */
    const gint64 far = 2 * axis < (double)columns ? right : left;
    const gint64 edges[] = {recipe->half_acquisition ? far : left, recipe->half_acquisition ? far : right};
    const gint64 lines = glimpse->rows->len * glimpse->views;
    double edge = 0, peak = 0, noise = 0;

    for (gint64 line = 0; line < lines; line++) {
        const float *values = glimpse->values + line * columns;
        for (int side = 0; side < 2; side++) {
            edge = MAX(edge, mean_of(values + edges[side], 1, span));
            for (gint64 x = edges[side] + 1; x < edges[side] + span; x++)
                noise += fabsf(values[x] - values[x - 1]) / (double)(2 * lines * (span - 1));
        }
        peak = MAX(peak, mean_of(values + columns / 4, 1, columns - columns / 2));
    }
    return peak > 0 ? MAX(edge - 4 * noise / sqrt((double)span), 0) / peak : 0;
}

/* The grid that holds the sample, with its pixels on those of the slice. */
static gint64 size_for(const Recipe *recipe, const Glimpse *glimpse)
{
    const double *support = recipe->solver.support, slice = (double)recipe->window.size;
    const double share = MIN(edge_share(recipe, glimpse), 0.92),
                 tilt = fabs(given_or(recipe->beam.tilt, 0)) * G_PI / 180;
    /* A uniform cylinder that leaves this share at the edge is that much wider. */
    double size = share < 0.03 ? slice : slice * MAX(1.15 / sqrt(1 - share * share), 1.5);

    if (share >= 0.03 && tilt > 0)
        size = MAX(size, MIN(hypot(slice, (double)recipe_slices(recipe) / sin(tilt)), 3 * slice));
    /* A fan's outermost rays come closer to the axis than they land, and the grid must stay clear of the source. */
    if (recipe->beam.source_to_detector > 0)
        size = MAX(MIN(size, 1.2 * recipe->beam.source_to_detector / (double)recipe->bin), slice);
    if (!isnan(support[2]))
        size = CLAMP(2 * (hypot(support[0], support[1]) + support[2]), slice, 4 * slice);
    return recipe->window.size + 2 * (gint64)ceil((size - slice) / 2);
}

/* The row that has half of the sample's structure above it. */
static gint64 typical_row(const Glimpse *glimpse)
{
    const gint64 floats = glimpse->views * glimpse->columns, rows = glimpse->rows->len;
    g_autofree double *sums = g_new0(double, rows + 1);
    gint64 row = 0;

    for (gint64 i = 0; i < rows; i++) {
        const float *values = glimpse->values + i * floats;
        const double mean = mean_of(values, 1, floats);
        sums[i + 1] = sums[i];
        for (gint64 n = 0; n < floats; n++)
            sums[i + 1] += pow(values[n] - mean, 2);
    }
    while (row + 1 < rows && 2 * sums[row + 1] < sums[rows])
        row++;
    return (gint64)NUMBER_AT(glimpse->rows, row);
}

static BfNode *add_rows(Chain *chain, BfNode *from, const Recipe *recipe, gint64 first, gint64 count)
{
    chain->last = from;
    chain_add(chain, recipe->beam.is_parallel ? "select" : "crop", NULL);
    chain_set_number(chain, recipe->beam.is_parallel ? "first" : "y", (double)first);
    chain_set_number(chain, recipe->beam.is_parallel ? "number" : "height", (double)count);
    return chain->last;
}

/* On the same few rows whatever --rows says, so that separate runs agree. In laminography all rays cross each other. */
static gboolean search(Session *session, Recipe *recipe, gint64 row, double *found, const char *result, GError **error)
{
    const gint64 slices = recipe_slices(recipe),
                 count = fabs(recipe->beam.tilt) > 0 ? slices : MIN(SEARCHED_ROWS, slices);
    const gint64 first = CLAMP(row - count / 2, 0, slices - count);
    Chain chain = chain_begin(session);
    Recipe band = *recipe;

    BfNode *weights = add_rays(&chain, recipe), *attenuation = chain.last;
    weights = add_rows(&chain, weights, recipe, first, count);
    add_rows(&chain, attenuation, recipe, first, count);
    band.beam.center_row -= (double)(first * recipe->bin);
    add_solver(&chain, &band, weights);
    if (!chain.error)
        option_apply_settings(recipe->given, chain.graph, TRUE, &chain.error);
    chain_set(&chain, "search-only", "true");
    chain_set_pointer(&chain, "log-pointer", recipe->solver.log);
    chain_add(&chain, "null", NULL);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    if (!run)
        return FALSE;
    *found = result_of(run, "reconstruct", result);
    session_agree(session, found, 1);
    session_note(session, "%s: %g, by held-out views", result, *found);
    return TRUE;
}

gboolean recipe_choose_solver(Session *session, Recipe *recipe, GError **error)
{
    Solver *solver = &recipe->solver;
    g_auto(Glimpse) glimpse = {0};

    if (!solver->method)
        return TRUE;
    if (hypot(solver->support[0], solver->support[1]) >= (double)recipe->window.size / 2)
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "--support must have its centre within the slice's circle, %g pixels from the axis",
                         (double)recipe->window.size / 2);
    if (!take_glimpse(session, recipe, &glimpse, error))
        return FALSE;
    solver->log =
        (SolverLog *)recipe_keep(recipe, g_array_set_size(g_array_new(FALSE, TRUE, sizeof(SolverLog)), 1))->data;
    double found[] = {(double)size_for(recipe, &glimpse), (double)typical_row(&glimpse)};
    session_agree(session, found, 2);
    solver->size = (gint64)found[0];
    if (solver->size > recipe->window.size)
        session_note(session, "grid: %ld pixels a side, as the sample is wider than the slice", solver->size);

    const gboolean is_tv = g_str_equal(solver->method, "tv");
    double *open = is_tv ? &solver->strength : &solver->iterations;
    return !isnan(*open) || search(session, recipe, (gint64)found[1], open, is_tv ? "strength" : "iterations", error);
}
