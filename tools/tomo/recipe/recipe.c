#include "recipe.h"

static gboolean choose_beam(const Options *options, Recipe *recipe, double pixel, double distance, GError **error)
{
    const Scan *scan = recipe->scan;
    const gboolean cone = !isnan(options->source_distance);

    recipe->beam = (Beam){.is_parallel = !cone && given_or(options->laminography, 0) == 0,
                          .source_to_detector = cone ? (options->source_distance + distance) / pixel : 0,
                          .tilt = options->laminography,
                          .center_row = given_or(options->center_row, (double)(scan->rows - 1) / 2),
                          .counterclockwise = options->counterclockwise != scan->flipped_across};
    if (recipe->beam.is_parallel)
        return TRUE;
    recipe->beam.is_fan = scan_main_role(scan) == SINOGRAMS;
    if (recipe->beam.is_fan && given_or(options->laminography, 0) != 0)
        return tomo_fail(error, BF_ERROR_PIPELINE, "laminography needs projections, not sinograms");
    /* The default of half a turn is never enough here, and to assume a full one would be a guess. */
    if (!scan->angles_origin && isnan(options->arc))
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "the scan has no angles; give --angles, or an arc such as --arc 360");
    if (cone && pixel == 0)
        return tomo_fail(error, BF_ERROR_PIPELINE, "a cone beam needs the detector's --pixel-size, in metres");
    if (cone && distance == 0 && isnan(options->distance))
        return tomo_fail(error, BF_ERROR_PIPELINE, "a cone beam needs the --distance from the axis to the detector");
    return !cone || recipe->beam.source_to_detector >= (double)scan->columns / 2 ||
           tomo_fail(error, BF_ERROR_PIPELINE,
                     "the detector is %g m wide but only %g m from the source; all lengths are in metres",
                     (double)scan->columns * pixel, options->source_distance + distance);
}

/* The scan's sample pixel, unless it only repeats the detector's or the user gives another. */
static double own_sample_pixel(const Options *options, const Scan *scan)
{
    return isnan(options->pixel_size) && scan->sample_pixel != scan->detector_pixel ? scan->sample_pixel : 0;
}

/* A cone beam's image is a parallel beam's at a shorter distance, magnified. */
static double phase_distance(const Options *options, const Scan *scan, double distance, double magnification)
{
    const double sample = own_sample_pixel(options, scan), recorded = 1 + distance / scan->source_distance;

    if (isnan(options->distance) && scan->propagation_distance > 0)
        return scan->propagation_distance;
    /* Unlike pixels may also come from a lens behind the scintillator, which shortens no distance. */
    if (isnan(options->source_distance) && sample > 0 && fabs(scan->detector_pixel / sample / recorded - 1) < 0.05)
        return distance / recorded;
    return distance / magnification;
}

static gboolean choose_geometry(const Options *options, Recipe *recipe, GError **error)
{
    const Scan *scan = recipe->scan;
    const double distance = given_or(options->distance, scan->distance), sample = own_sample_pixel(options, scan);
    const double magnification = isnan(options->source_distance) ? 1 : 1 + distance / options->source_distance;
    const double pixel = sample > 0 ? sample * magnification : given_or(options->pixel_size, scan->detector_pixel);
    Corrections *corrections = &recipe->corrections;

    recipe->voxel_size = pixel * (double)recipe->bin / magnification;
    corrections->energy = given_or(options->energy, scan->energy);
    corrections->phase_distance = phase_distance(options, scan, distance, magnification);
    g_autofree char *missing =
        g_strconcat(corrections->energy > 0 ? "" : " --energy", corrections->phase_distance > 0 ? "" : " --distance",
                    pixel > 0 ? "" : " --pixel-size", NULL);
    if (corrections->delta_beta > 0 && *missing)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--delta-beta needs values above 0 that the scan lacks; give%s",
                         missing);
    return choose_beam(options, recipe, pixel, distance, error);
}

GArray *recipe_keep(const Recipe *recipe, GArray *numbers)
{
    if (numbers)
        g_ptr_array_add(recipe->arrays, numbers);
    return numbers;
}

void recipe_clear(Recipe *recipe)
{
    g_clear_pointer(&recipe->arrays, g_ptr_array_unref);
}

void recipe_keep_views(Recipe *recipe, GArray *views)
{
    const Scan *scan = recipe->scan;
    GArray *angles = recipe_keep(recipe, numbers_pick(scan->angles, recipe_keep(recipe, views)));

    /* A mirrored view is the view from the other side. So the frames, and the axis among them, stay as they are. */
    for (guint i = 0; scan->flipped_across && i < angles->len; i++)
        NUMBER_AT(angles, i) += 180;
    recipe->views.count = angles->len;
    recipe->views.kept = angles->len < scan->views ? views : NULL;
    recipe->views.angles = &NUMBER_AT(angles, 0);
    if (scan->angles_origin || scan->flipped_across || recipe->views.kept)
        recipe->views = (Views){angles->len, recipe->views.kept, recipe->views.angles, .listed = TRUE, .arc = NAN};
}

static gboolean choose_views(const Options *options, Recipe *recipe, GError **error)
{
    const gint64 count = recipe->scan->views;
    g_autofree gboolean *skipped = g_new0(gboolean, count);
    g_autoptr(GArray) views = numbers_new();
    Span span = options->views;

    if (!option_fit_span(options, "views", &span, count, "views", error))
        return FALSE;
    if (options->skip_views && !option_mark_list(options->skip_views, skipped, count))
        return tomo_fail(error, BF_ERROR_PIPELINE, "--skip-views %s reaches beyond the views 0 to %ld",
                         options->skip_views, count - 1);
    for (gint64 view = span.first; view < span.end; view += span.step)
        if (!skipped[view])
            numbers_add(views, (double)view);
    if (views->len == 0)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--skip-views %s leaves no view", options->skip_views);
    recipe_keep_views(recipe, g_steal_pointer(&views));
    return TRUE;
}

static gboolean choose_columns(const Options *options, Recipe *recipe, GError **error)
{
    Span span = options->columns;

    if (!option_fit_span(options, "columns", &span, recipe->scan->columns, "columns", error))
        return FALSE;
    recipe->first_column = span.first;
    recipe->columns = span.end - span.first;
    return option_fit_span(options, "air", &recipe->corrections.air, recipe->scan->columns, "columns", error);
}

static gboolean choose_rows(const Options *options, Recipe *recipe, GError **error)
{
    const Scan *scan = recipe->scan;
    const gint64 bin = recipe->bin;
    Span rows = options->rows;

    if (bin > MIN(recipe->columns, scan->rows))
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "--bin %ld must be a whole number from 1 to %ld for %ld x %ld pixels", bin,
                         MIN(recipe->columns, scan->rows), recipe->columns, scan->rows);
    if (!option_fit_span(options, "rows", &rows, scan->rows, "rows", error))
        return FALSE;
    recipe->first_row = rows.first / bin;
    recipe->end_row = MIN((rows.end + bin - 1) / bin, recipe_slices(recipe));
    return recipe->first_row < recipe->end_row ||
           tomo_fail(error, BF_ERROR_PIPELINE, "--rows %s are left over by --bin %ld, and give no slice",
                     option_text(options, "rows"), bin);
}

static gboolean choose_half_acquisition(const Options *options, Recipe *recipe, GError **error)
{
    const double range = views_range(&recipe->views), step = range / (double)MAX(recipe->views.count - 1, 1);
    const gboolean full_turn = range + MIN(3 * step, 30) >= 358;

    recipe->half_acquisition = options->half_acquisition ||
                               (recipe->scan->half_acquisition && full_turn && !(fabs(options->laminography) > 0));
    return !options->half_acquisition || full_turn ||
           tomo_fail(error, BF_ERROR_PIPELINE,
                     "--half-acquisition needs a full turn, but the views span %g degrees; give --arc 360 or --angles",
                     range);
}

gboolean recipe_set_axis(Recipe *recipe, double axis, GError **error)
{
    const double first = (double)recipe->first_column, last = first + (double)recipe->columns - 1,
                 *region = recipe->region;

    if (axis < first - 0.5 || axis > last + 0.5)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--axis %g lies outside the detector's columns %g to %g", axis,
                         first, last);
    recipe->axis = recipe->straightening.column = axis;
    const gint64 size = recipe_columns(recipe) + recipe_widening(recipe);
    if (region[0] + region[2] > (double)size || region[1] + region[3] > (double)size)
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "--region %g,%g,%g,%g must be X,Y,WIDTH,HEIGHT within the slice of %ld x %ld", region[0],
                         region[1], region[2], region[3], size, size);
    recipe->window = isnan(region[0])
                         ? (Window){size, 0, 0, size, size}
                         : (Window){size, (gint64)region[0], (gint64)region[1], (gint64)region[2], (gint64)region[3]};
    return TRUE;
}

gboolean recipe_draft(const Options *options, const Scan *scan, Recipe *recipe, GError **error)
{
    *recipe = (Recipe){
        .scan = scan,
        .given = options->given,
        .arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .views = {.arc = options->arc, .endpoint = options->endpoint},
        .references.first = FLATS,
        .lit = {.width = scan->columns, .height = scan->rows},
        .flipped = scan->flipped_down,
        .corrections = {.is_attenuation = options->no_log,
                        .median =
                            options->flat_average ? g_str_equal(options->flat_average, "median") : options->zingers,
                        .later_flats = scan->frames[FLATS_AFTER].count > 0,
                        .zingers = options->zingers,
                        .count_saturated = !options->no_log,
                        .saturation = option_text(options, "saturation"),
                        .air = options->air,
                        .delta_beta = given_or(options->delta_beta, 0),
                        .rings = options->rings},
        .bin = (gint64)given_or(options->bin, 1),
        .mask = options->mask,
        .method = method_is_iterative(options->method) ? NULL : options->method,
        .solver = solver_draft(options),
        .filter = options->filter,
        .padding = options->padding,
        .output = {options->output, options->given->sink, options->format, (int)given_or(options->bits, 32),
                   (float)options->range[0], (float)options->range[1], options->compression, options->ome_zarr_version},
    };
    memcpy(recipe->region, options->region, sizeof recipe->region);
    if (options->try_axis[1] > (double)scan->columns - 1)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--try-axis %s must be FROM:TO:STEP with 0 <= FROM <= TO <= %ld",
                         option_text(options, "try-axis"), scan->columns - 1);
    if (!choose_views(options, recipe, error) || !choose_columns(options, recipe, error) ||
        !choose_rows(options, recipe, error) || !choose_geometry(options, recipe, error) ||
        !choose_half_acquisition(options, recipe, error))
        return FALSE;
    recipe_place_flats(recipe);
    /* Until the axis is found, the edge stands in for it, as that gives the largest slice. */
    const double edge = (double)recipe->first_column - 0.5;
    return recipe_set_axis(recipe, isnan(options->try_axis[0]) ? given_or(options->axis, edge) : edge, error) &&
           recipe_draft_straightening(options, recipe, error);
}

void recipe_take_making(Recipe *recipe, const Recipe *draft)
{
    Corrections *steps = &recipe->corrections;

    steps->rings = draft->corrections.rings;
    steps->zingers = draft->corrections.zingers;
    steps->median = draft->corrections.median;
    steps->delta_beta = draft->corrections.delta_beta;
    steps->energy = draft->corrections.energy;
    recipe->given = draft->given;
    recipe->mask = draft->mask;
    recipe->method = draft->method;
    recipe->filter = draft->filter;
    recipe->padding = draft->padding;
    recipe->solver = draft->solver;
    memcpy(recipe->region, draft->region, sizeof recipe->region);
}

Recipe recipe_plain(const Recipe *recipe)
{
    Recipe plain = *recipe;

    plain.corrections = (Corrections){.is_attenuation = recipe->corrections.is_attenuation};
    plain.bin = 1;
    plain.flipped = FALSE;
    return plain;
}
