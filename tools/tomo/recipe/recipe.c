#include "recipe.h"

static gboolean choose_beam(const Options *options, Recipe *recipe, double pixel, double distance, GError **error)
{
    const Scan *scan = recipe->scan;
    const gboolean cone = !isnan(options->source_distance);

    recipe->beam = (Beam){.is_parallel = !cone && given_or(options->laminography, 0) == 0,
                          .source_to_detector = cone ? (options->source_distance + distance) / pixel : 0,
                          .tilt = options->laminography,
                          .center_row = given_or(options->center_row, (double)(scan->rows - 1) / 2),
                          .counterclockwise = options->counterclockwise};
    if (recipe->beam.is_parallel)
        return TRUE;
    if (scan_main_role(scan) == SINOGRAMS)
        return tomo_fail(error, BF_ERROR_PIPELINE, "a cone beam or laminography needs projections, not sinograms");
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

static gboolean choose_geometry(const Options *options, Recipe *recipe, GError **error)
{
    const Scan *scan = recipe->scan;
    const double pixel = given_or(options->pixel_size, scan->pixel_size),
                 distance = given_or(options->distance, scan->distance);
    const double magnification = isnan(options->source_distance) ? 1 : 1 + distance / options->source_distance;
    Corrections *corrections = &recipe->corrections;

    recipe->voxel_size = pixel * (double)recipe->bin / magnification;
    corrections->energy = given_or(options->energy, scan->energy);
    /* A cone beam's image is a parallel beam's at a shorter distance, magnified. */
    corrections->phase_distance = distance / magnification;
    g_autofree char *missing = g_strconcat(corrections->energy > 0 ? "" : " --energy",
                                           distance > 0 ? "" : " --distance", pixel > 0 ? "" : " --pixel-size", NULL);
    if (corrections->delta_beta > 0 && *missing)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--delta-beta needs values above 0 that the scan lacks; give%s",
                         missing);
    return choose_beam(options, recipe, pixel, distance, error);
}

static gboolean choose_rows(const Options *options, Recipe *recipe, GError **error)
{
    const Scan *scan = recipe->scan;
    const gint64 bin = recipe->bin;
    Span rows = options->rows;

    if (bin > MIN(scan->columns, scan->rows))
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "--bin %ld must be a whole number from 1 to %ld for %ld x %ld pixels", bin,
                         MIN(scan->columns, scan->rows), scan->columns, scan->rows);
    if (!option_fit_span(options, "rows", &rows, scan->rows, "rows", error))
        return FALSE;
    recipe->first_row = rows.first / bin;
    recipe->end_row = MIN((rows.end + bin - 1) / bin, recipe_slices(recipe));
    return recipe->first_row < recipe->end_row ||
           tomo_fail(error, BF_ERROR_PIPELINE, "--rows %s are left over by --bin %ld, and give no slice",
                     option_text(options, "rows"), bin);
}

static gboolean check_half_acquisition(const Recipe *recipe, GError **error)
{
    const double range = views_range(&recipe->views), step = range / (double)MAX(recipe->views.count - 1, 1);

    return !recipe->half_acquisition || range + MIN(3 * step, 30) >= 358 ||
           tomo_fail(error, BF_ERROR_PIPELINE,
                     "--half-acquisition needs a full turn, but the views span %g degrees; give --arc 360 or --angles",
                     range);
}

gboolean recipe_set_axis(Recipe *recipe, double axis, GError **error)
{
    const double last = (double)recipe->scan->columns - 1, columns = (double)recipe_columns(recipe);
    const double binned = recipe_binned(recipe, axis), *region = recipe->region;
    /* As the filter half-acquisition widens it. */
    const gint64 size = lround(recipe->half_acquisition ? 2 * MAX(binned + 0.5, columns - 0.5 - binned) : columns);

    if (axis < -0.5 || axis > last + 0.5)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--axis %g lies outside the detector's columns 0 to %g", axis, last);
    if (region[0] + region[2] > (double)size || region[1] + region[3] > (double)size)
        return tomo_fail(error, BF_ERROR_PIPELINE,
                         "--region %g,%g,%g,%g must be X,Y,WIDTH,HEIGHT within the slice of %ld x %ld", region[0],
                         region[1], region[2], region[3], size, size);
    recipe->axis = axis;
    recipe->window = isnan(region[0])
                         ? (Window){size, 0, 0, size, size}
                         : (Window){size, (gint64)region[0], (gint64)region[1], (gint64)region[2], (gint64)region[3]};
    return TRUE;
}

gboolean recipe_draft(const Options *options, const Scan *scan, Recipe *recipe, GError **error)
{
    *recipe = (Recipe){
        .scan = scan,
        .views = {scan->views, &g_array_index(scan->angles, double, 0), scan->angles_origin != NULL, options->arc,
                  options->endpoint},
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
        .columns = scan->columns,
        .bin = (gint64)given_or(options->bin, 1),
        .half_acquisition = options->half_acquisition,
        .mask = options->mask,
        .method = options->method,
        .filter = options->filter,
        .padding = options->padding,
        .output = {options->output, options->given->sink, options->format, (int)given_or(options->bits, 32),
                   (float)options->range[0], (float)options->range[1]},
    };
    memcpy(recipe->region, options->region, sizeof recipe->region);
    if (options->try_axis[1] > (double)scan->columns - 1)
        return tomo_fail(error, BF_ERROR_PIPELINE, "--try-axis %s must be FROM:TO:STEP with 0 <= FROM <= TO <= %ld",
                         option_text(options, "try-axis"), scan->columns - 1);
    /* Until the axis is found, the edge stands in for it, as that gives the largest slice. */
    return choose_rows(options, recipe, error) &&
           option_fit_span(options, "air", &recipe->corrections.air, scan->columns, "columns", error) &&
           choose_geometry(options, recipe, error) && check_half_acquisition(recipe, error) &&
           recipe_set_axis(recipe, isnan(options->try_axis[0]) ? given_or(options->axis, -0.5) : -0.5, error);
}

Recipe recipe_plain(const Recipe *recipe)
{
    Recipe plain = *recipe;

    plain.corrections = (Corrections){.is_attenuation = recipe->corrections.is_attenuation};
    plain.bin = 1;
    return plain;
}
