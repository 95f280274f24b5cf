/* The first half of a reconstruction's graph: from raw frames to attenuation. */
#include "recipe.h"

/* The nodes that give a dark, the flat from before the scan, and a flat for each projection. */
typedef struct {
    BfNode *dark, *flat, *flats;
} References;

static BfNode *add_average(Chain *chain, const Recipe *recipe, Role role)
{
    const gboolean median = recipe->corrections.median;
    const Frames *frames = &recipe->scan->frames[role];
    g_autofree char *stack = g_strconcat("stack-of-", role_names[role], NULL);
    g_autofree char *average = g_strconcat(median ? "median-of-" : "mean-of-", role_names[role], NULL);

    chain_read(chain, frames, role_names[role], NULL, recipe->only_rows);
    if (!median)
        return chain_add(chain, "average", average);
    chain_add(chain, "stack", stack);
    chain_set_number(chain, "number", (double)frames->count);
    return chain_add(chain, "flatten", average);
}

static BfNode *add_dark(Chain *chain, const Recipe *recipe)
{
    if (recipe->scan->frames[DARKS].count)
        return add_average(chain, recipe, DARKS);
    chain->last = NULL;
    chain_add(chain, "dummy-data", "no-dark");
    chain_set_number(chain, "width", (double)recipe->scan->columns);
    chain_set_number(chain, "height", recipe->only_rows ? recipe->only_rows->len : (double)recipe->scan->rows);
    return chain->last;
}

static References add_references(Chain *chain, const Recipe *recipe)
{
    BfNode *dark = add_dark(chain, recipe);
    BfNode *later = recipe->corrections.later_flats ? add_average(chain, recipe, FLATS_AFTER) : NULL;

    add_average(chain, recipe, FLATS);
    BfNode *flat = chain_add(chain, "check-flats", "check-flats");
    chain_feed(chain, dark, 1);
    if (later) {
        chain_feed(chain, later, 2);
        chain_add(chain, "interpolate", "flat-of-each-view");
        chain_feed(chain, later, 1);
        chain_set_number(chain, "number", (double)recipe->views.count);
    }
    return (References){dark, flat, chain->last};
}

/* Zingers go first: they need neighbouring rows, which a count before them would see twice. */
static void add_raw_frames(Chain *chain, const Recipe *recipe, const References *references)
{
    const Corrections *steps = &recipe->corrections;
    const Role role = scan_main_role(recipe->scan);

    chain_read(chain, &recipe->scan->frames[role], role_names[role], recipe->only_frames, recipe->only_rows);
    if (steps->zingers) {
        chain_add(chain, "remove-zingers", "zingers");
        if (references->flat) {
            chain_feed(chain, references->dark, 1);
            chain_feed(chain, references->flat, 2);
        } else {
            chain_set_number(chain, "attenuation", steps->is_attenuation);
        }
    }
    if (steps->count_saturated) {
        chain_add(chain, "count-saturated", "saturation");
        chain_set(chain, "level", steps->saturation);
    }
}

static void add_air(Chain *chain, Span air)
{
    chain_add(chain, "normalize-air", "air");
    if (air.given) {
        chain_set_number(chain, "x", (double)air.first);
        chain_set_number(chain, "width", (double)(air.end - air.first));
    }
}

static void add_expression(Chain *chain, const char *name, const char *expression)
{
    chain_add(chain, "calculate", name);
    chain_set(chain, "expression", expression);
}

static void add_binning(Chain *chain, gint64 bin)
{
    g_autofree char *mean = g_strdup_printf("v / %ld", bin * bin);

    chain_add(chain, "bin", "bin");
    chain_set_number(chain, "size", (double)bin);
    add_expression(chain, "mean-of-bin", mean);
}

static void add_phase(Chain *chain, const Recipe *recipe)
{
    const Corrections *steps = &recipe->corrections;

    if (steps->is_attenuation)
        add_expression(chain, "transmission", "exp(-v)");
    chain_add(chain, "paganin", "phase");
    chain_set_number(chain, "delta-beta", steps->delta_beta);
    chain_set_number(chain, "energy", steps->energy);
    chain_set_number(chain, "distance", steps->phase_distance);
    chain_set_number(chain, "pixel-size", recipe->voxel_size);
}

/* The steps that mix neighbours in a projection, where one bad sample would spread. */
static void add_mixing(Chain *chain, const Recipe *recipe)
{
    const gboolean transposed = scan_main_role(recipe->scan) == SINOGRAMS;

    chain_add(chain, "repair", "repair");
    chain_set_number(chain, "positive", !recipe->corrections.is_attenuation);
    if (transposed)
        chain_add(chain, "transpose-projections", "to-projections");
    if (recipe->bin > 1)
        add_binning(chain, recipe->bin);
    if (recipe->corrections.delta_beta > 0)
        add_phase(chain, recipe);
    if (transposed)
        chain_add(chain, "transpose-projections", "to-sinograms");
}

static void add_steps(Chain *chain, const Recipe *recipe)
{
    const Corrections *steps = &recipe->corrections;
    const gboolean has_flats = recipe->scan->frames[FLATS].count > 0, intensities = !steps->is_attenuation;
    const gboolean phase = steps->delta_beta > 0, mixing = recipe->bin > 1 || phase;
    const gboolean air = intensities && (steps->air.given || !has_flats);
    const gboolean late_logarithm = phase || (intensities && (air || mixing));
    const References references = has_flats ? add_references(chain, recipe) : (References){0};

    add_raw_frames(chain, recipe, &references);
    if (has_flats) {
        chain_add(chain, "flat-field-correct", "correct");
        chain_feed(chain, references.dark, 1);
        chain_feed(chain, references.flats, 2);
        chain_set_number(chain, "absorption-correct", intensities && !late_logarithm);
    }
    if (air)
        add_air(chain, steps->air);
    if (mixing)
        add_mixing(chain, recipe);
    if (late_logarithm)
        add_expression(chain, "logarithm", "-log(v)");
    /* The phase filter can ring below zero beside something opaque. */
    if (phase || !mixing)
        chain_add(chain, "repair", mixing ? "repair-phase" : "repair");
}

void add_sinograms(Chain *chain, const Recipe *recipe)
{
    add_steps(chain, recipe);
    if (scan_main_role(recipe->scan) == PROJECTIONS)
        chain_add(chain, "transpose-projections", "transpose");
    add_ring_removal(chain, recipe);
}

void add_attenuation(Chain *chain, const Recipe *recipe)
{
    if (!recipe->corrections.rings) {
        add_steps(chain, recipe);
        return;
    }
    add_sinograms(chain, recipe);
    if (scan_main_role(recipe->scan) == PROJECTIONS)
        chain_add(chain, "transpose-projections", "transpose-back");
}
