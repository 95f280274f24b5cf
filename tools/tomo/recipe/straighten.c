/* A tilt, shifts and a lens's distortion: from the options, and into the graph. */
#include "recipe.h"

#include "common/lens.h"
#include "geometry-files.h"

static gboolean take_shifts(const char *path, Recipe *recipe, GError **error)
{
    const Scan *scan = recipe->scan;
    GArray *across = recipe_keep(recipe, numbers_new()), *down = recipe_keep(recipe, numbers_new());

    if (!shifts_load(path, scan->views, across, down, error))
        return FALSE;
    for (guint i = 0; i < across->len; i++)
        if (fabs(NUMBER_AT(across, i)) >= (double)scan->columns || fabs(NUMBER_AT(down, i)) >= (double)scan->rows)
            return tomo_fail(error, BF_ERROR_INPUT,
                             "%s shifts view %u by %g columns and %g rows, off the detector of %ld x %ld; shifts are "
                             "in pixels",
                             path, i, NUMBER_AT(across, i), NUMBER_AT(down, i), scan->columns, scan->rows);
    recipe->straightening.across = across;
    recipe->straightening.down = down;
    return TRUE;
}

static gboolean take_lens(const char *path, Recipe *recipe, GError **error)
{
    const double last[] = {(double)recipe->scan->columns - 1, (double)recipe->scan->rows - 1};
    GArray *factors = recipe_keep(recipe, numbers_new());
    double centre[2];

    if (!lens_load(path, centre, factors, error))
        return FALSE;
    if (factors->len > MOST_LENS_FACTORS)
        return tomo_fail(error, BF_ERROR_INPUT, "%s has %u factors, and the limit is %d", path, factors->len,
                         MOST_LENS_FACTORS);
    if (!(fabs(NUMBER_AT(factors, 0) - 1) < 0.5))
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s: the first factor is the scale at the centre and must be near 1, but is %g", path,
                         NUMBER_AT(factors, 0));
    const double reach = hypot(MAX(centre[0], last[0] - centre[0]), MAX(centre[1], last[1] - centre[1]));
    const double fold = lens_fold(&NUMBER_AT(factors, 0), factors->len, MAX(reach, 1));
    if (fold >= 0)
        return tomo_fail(error, BF_ERROR_INPUT,
                         "%s: the distortion folds the image over, %.0f pixels from its centre; is the file of this "
                         "detector and binning?",
                         path, fold);
    recipe->straightening.lens = factors;
    recipe->straightening.lens_column = centre[0];
    recipe->straightening.lens_row = centre[1];
    return TRUE;
}

gboolean recipe_draft_straightening(const Options *options, Recipe *recipe, GError **error)
{
    const double row = recipe->beam.center_row;

    /* Until the axis is found, the middle stands in for it. */
    recipe->straightening = (Straightening){
        .tilt = given_or(options->tilt, 0),
        .column = given_or(options->axis, (double)recipe->first_column + (double)(recipe->columns - 1) / 2),
        .row = recipe->flipped ? (double)recipe->scan->rows - 1 - row : row};
    return (!options->shifts || take_shifts(options->shifts, recipe, error)) &&
           (!options->distortion || take_lens(options->distortion, recipe, error));
}

static double own_column(const Recipe *recipe, double column)
{
    return recipe_binned(recipe, column - (double)recipe->first_column);
}

static double own_row(const Recipe *recipe, double row)
{
    return recipe_binned(recipe, recipe->flipped ? (double)recipe->scan->rows - 1 - row : row);
}

static void set_shifts(Chain *chain, const Recipe *recipe, const char *property, const GArray *shifts, double sign)
{
    g_autoptr(GArray) binned = numbers_new();

    for (guint i = 0; i < shifts->len; i++)
        numbers_add(binned, sign * NUMBER_AT(shifts, i) / (double)recipe->bin);
    set_for_views(chain, recipe, property, binned);
}

void add_straightening(Chain *chain, const Recipe *recipe, const char *name)
{
    const Straightening *own = &recipe->straightening;
    const double sign = recipe->flipped ? -1 : 1;

    if (!recipe_straightens(recipe))
        return;
    chain_add(chain, "straighten", name);
    if (own->tilt != 0) {
        chain_set_number(chain, "tilt", sign * own->tilt);
        chain_set_number(chain, "axis", own_column(recipe, own->column));
        chain_set_number(chain, "center-row", own_row(recipe, own->row));
    }
    if (own->across) {
        set_shifts(chain, recipe, "across", own->across, 1);
        set_shifts(chain, recipe, "down", own->down, sign);
    }
    if (own->lens) {
        g_autoptr(GArray) factors = numbers_new();
        for (guint i = 0; i < own->lens->len; i++)
            numbers_add(factors, NUMBER_AT(own->lens, i) * pow((double)recipe->bin, i));
        chain_set_array(chain, "distortion", factors);
        chain_set_number(chain, "distortion-column", own_column(recipe, own->lens_column));
        chain_set_number(chain, "distortion-row", own_row(recipe, own->lens_row));
    }
}
