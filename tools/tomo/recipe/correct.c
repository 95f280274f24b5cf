/* The first half of a reconstruction's graph: from raw frames to attenuation. */
#include "recipe.h"

/* The nodes that give a dark, a flat for the search for zingers, and a flat for each projection. */
typedef struct {
    BfNode *dark, *flat, *flats;
} Sources;

/* The views that the graph makes, by their number in the scan; NULL for all. */
static GArray *views_made(const Recipe *recipe)
{
    return numbers_pick(recipe->views.kept, scan_main_role(recipe->scan) == PROJECTIONS ? recipe->only_frames : NULL);
}

void set_for_views(Chain *chain, const Recipe *recipe, const char *property, const GArray *of_scan)
{
    g_autoptr(GArray) views = views_made(recipe), values = numbers_pick(of_scan, views);
    chain_set_array(chain, property, values);
}

static void add_expression(Chain *chain, const char *name, const char *expression)
{
    chain_add(chain, "calculate", name);
    chain_set(chain, "expression", expression);
}

/* $a and $b in `format` stand for the numbers. */
static void add_formula(Chain *chain, const char *name, const char *format, double a, double b)
{
    char first[G_ASCII_DTOSTR_BUF_SIZE], second[G_ASCII_DTOSTR_BUF_SIZE];
    g_autoptr(GString) expression = g_string_new(format);

    g_string_replace(expression, "$a", g_ascii_formatd(first, sizeof first, "%.9e", a), 0);
    g_string_replace(expression, "$b", g_ascii_formatd(second, sizeof second, "%.9e", b), 0);
    add_expression(chain, name, expression->str);
}

static void add_unmasking(Chain *chain, const Recipe *recipe, Role role)
{
    g_autofree char *name = g_strconcat("masked-", role_names[role], NULL);

    if (recipe->masked > 0)
        add_formula(chain, name, "v >= $af ? NAN : v", recipe->masked, 0);
}

static void add_references_of(Chain *chain, const Recipe *recipe, Role role)
{
    chain_read(chain, &recipe->scan->frames[role], role_names[role], recipe->references.kept[role], recipe->only_rows);
    add_unmasking(chain, recipe, role);
}

static BfNode *add_median(Chain *chain, Role role, gint64 count)
{
    g_autofree char *stack = g_strconcat("stack-of-", role_names[role], NULL),
                    *median = g_strconcat("median-of-", role_names[role], NULL);

    chain_add(chain, "stack", stack);
    chain_set_number(chain, "number", (double)count);
    return chain_add(chain, "flatten", median);
}

static BfNode *add_average(Chain *chain, const Recipe *recipe, Role role)
{
    const GArray *kept = recipe->references.kept[role];
    g_autofree char *mean = g_strconcat("mean-of-", role_names[role], NULL);

    add_references_of(chain, recipe, role);
    return recipe->corrections.median ? add_median(chain, role, kept ? kept->len : recipe->scan->frames[role].count)
                                      : chain_add(chain, "average", mean);
}

/* The size of the sets, if they are alike and follow each other; else 0. */
static guint common_size(const GArray *sets)
{
    const guint size = sets->len / (guint)(numbers_quantile(sets, 1) + 1);

    for (guint i = 0; i < sets->len; i++)
        if ((guint)NUMBER_AT(sets, i) != i / size)
            return 0;
    return size;
}

static void add_sets(Chain *chain, const Recipe *recipe)
{
    const GArray *sets = recipe->references.sets;
    const guint size = recipe->corrections.median ? common_size(sets) : 0;
    g_autoptr(GArray) medians = numbers_new();

    add_references_of(chain, recipe, FLATS);
    if (size)
        add_median(chain, FLATS, size);
    while (size && medians->len < sets->len / size)
        numbers_add(medians, medians->len);
    chain_add(chain, "blend-flats", "flat-of-each-view");
    chain_set_array(chain, "sets", size ? medians : sets);
    set_for_views(chain, recipe, "places", recipe->references.places);
}

static BfNode *add_dark(Chain *chain, const Recipe *recipe)
{
    if (recipe->scan->frames[DARKS].count)
        return add_average(chain, recipe, DARKS);
    chain->last = NULL;
    chain_add(chain, "dummy-data", "no-dark");
    chain_set_number(chain, "width", (double)recipe->scan->columns);
    chain_set_number(chain, "height", recipe->only_rows ? recipe->only_rows->len : (double)recipe->scan->rows);
    if (recipe->scan->dark_level != 0)
        chain_set_number(chain, "init", recipe->scan->dark_level);
    return chain->last;
}

static Sources add_references(Chain *chain, const Recipe *recipe)
{
    BfNode *dark = add_dark(chain, recipe);
    BfNode *later = recipe->corrections.later_flats ? add_average(chain, recipe, FLATS_AFTER) : NULL;
    g_autoptr(GArray) views = views_made(recipe);

    if (recipe->references.sets)
        add_sets(chain, recipe);
    else
        add_average(chain, recipe, recipe->references.first);
    BfNode *flat = chain_add(chain, "check-flats", "check-flats");
    chain_feed(chain, dark, 1);
    if (later) {
        chain_feed(chain, later, 2);
        chain_add(chain, "interpolate", "flat-of-each-view");
        chain_feed(chain, later, 1);
        chain_set_number(chain, "number", (double)recipe->scan->views);
    }
    if (later && views) {
        chain_add(chain, "pick", "flats-of-kept-views");
        chain_set_array(chain, "indices", views);
    }
    return (Sources){dark, flat, chain->last};
}

/* Zingers go first: they need neighbouring rows, which a count before them would see twice. */
static void add_raw_frames(Chain *chain, const Recipe *recipe, const Sources *references)
{
    const Corrections *steps = &recipe->corrections;
    const Role role = scan_main_role(recipe->scan);
    g_autoptr(GArray) views = views_made(recipe);

    chain_read(chain, &recipe->scan->frames[role], role_names[role], role == SINOGRAMS ? recipe->only_frames : views,
               role == SINOGRAMS ? views : recipe->only_rows);
    add_unmasking(chain, recipe, role);
    if (steps->zingers) {
        chain_add(chain, "remove-zingers", "zingers");
        chain_set(chain, "views", role == SINOGRAMS ? "rows" : "frames");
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

static gboolean has_unlit_rows(const Recipe *recipe)
{
    /* A probe that picks its rows picks lit ones. */
    return recipe->lit.height < recipe->scan->rows && !recipe->only_rows;
}

/* What the beam does not reach gets the value of the nearest pixel that it does, just as padding would. */
static void add_lit_window(Chain *chain, const Recipe *recipe)
{
    const Window *lit = &recipe->lit;
    const gboolean rows = has_unlit_rows(recipe);

    if (!rows && lit->width == recipe->scan->columns)
        return;
    for (int padding = 0; padding < 2; padding++) {
        chain_add(chain, padding ? "pad" : "crop", padding ? "fill-unlit" : "lit");
        chain_set_number(chain, "x", (double)lit->x);
        chain_set_number(chain, "width", (double)(padding ? recipe->scan->columns : lit->width));
        chain_set_given(chain, "y", rows ? (double)lit->y : NAN);
        chain_set_given(chain, "height", rows ? (double)(padding ? recipe->scan->rows : lit->height) : NAN);
    }
    chain_set(chain, "addressing-mode", "clamp_to_edge");
}

/* Once no filter can spread them, unlit rows become air, and so do unlit columns where the padding is. */
static void add_clearing(Chain *chain, const Recipe *recipe)
{
    const Window *lit = &recipe->lit;
    const double bin = (double)recipe->bin, left = (double)(lit->x - recipe->first_column);
    const double top = (double)(recipe->flipped ? recipe->scan->rows - lit->y - lit->height : lit->y);

    if (has_unlit_rows(recipe)) {
        add_formula(chain, "clear-unlit-rows", "y < $af || y >= $bf ? 0 : v", floor(top / bin),
                    (top + (double)lit->height) / bin);
        chain_set_number(chain, "dimensions", 2);
    }
    if (lit->width < recipe->scan->columns && g_strcmp0(recipe->padding, "zero") == 0) {
        add_formula(chain, "clear-unlit-columns", "x < $af || x >= $bf ? 0 : v", floor(left / bin),
                    (left + (double)lit->width) / bin);
        chain_set_number(chain, "dimensions", 2);
    }
}

static void add_framing(Chain *chain, const Recipe *recipe)
{
    if (recipe->columns < recipe->scan->columns) {
        chain_add(chain, "crop", "columns");
        chain_set_number(chain, "x", (double)recipe->first_column);
        chain_set_number(chain, "width", (double)recipe->columns);
    }
    if (recipe->flipped) {
        chain_add(chain, "flip", "upright");
        chain_set(chain, "direction", "vertical");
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

/* check/axis-means.c repeats on the host those steps that a plain recipe has. */
static void add_steps(Chain *chain, const Recipe *recipe)
{
    const Corrections *steps = &recipe->corrections;
    const gboolean has_flats = recipe->scan->frames[FLATS].count > 0, intensities = !steps->is_attenuation;
    const gboolean phase = steps->delta_beta > 0, mixing = recipe->bin > 1 || phase;
    const gboolean air = intensities && (steps->air.given || !has_flats);
    const gboolean late_logarithm = phase || (intensities && (air || mixing || recipe->references.factors));
    const Sources references = has_flats ? add_references(chain, recipe) : (Sources){0};

    add_raw_frames(chain, recipe, &references);
    chain->raw = chain->last;
    chain->dark = references.dark;
    if (has_flats) {
        chain->corrected = chain_add(chain, "flat-field-correct", "correct");
        chain_feed(chain, references.dark, 1);
        chain_feed(chain, references.flats, 2);
        chain_set_number(chain, "absorption-correct", intensities && !late_logarithm);
    } else if (recipe->scan->dark_level != 0) {
        add_formula(chain, "less-dark", "v - $af", recipe->scan->dark_level, 0);
    }
    if (recipe->references.factors) {
        chain_add(chain, "scale-frames", "exposure");
        set_for_views(chain, recipe, "factors", recipe->references.factors);
    }
    add_lit_window(chain, recipe);
    if (air)
        add_air(chain, steps->air);
    add_framing(chain, recipe);
    if (mixing)
        add_mixing(chain, recipe);
    if (late_logarithm)
        add_expression(chain, "logarithm", "-log(v)");
    /* The phase filter can ring below zero beside something opaque. */
    if (phase || !mixing)
        chain_add(chain, "repair", mixing ? "repair-phase" : "repair");
    add_clearing(chain, recipe);
}

/* Rings are fixed to the detector, so they go before anything moves. */
static void add_detector_sinograms(Chain *chain, const Recipe *recipe)
{
    add_steps(chain, recipe);
    if (scan_main_role(recipe->scan) == PROJECTIONS)
        chain_add(chain, "transpose-projections", "transpose");
    add_ring_removal(chain, recipe);
}

static void add_projections(Chain *chain, const Recipe *recipe)
{
    if (recipe->corrections.rings || scan_main_role(recipe->scan) == SINOGRAMS) {
        add_detector_sinograms(chain, recipe);
        chain_add(chain, "transpose-projections", "transpose-back");
    } else {
        add_steps(chain, recipe);
    }
    add_straightening(chain, recipe, "straighten");
}

/* A straightened row comes from several of the detector's, so a probe's rows are picked only afterwards. */
static void add_straight_sinograms(Chain *chain, const Recipe *recipe)
{
    const gboolean transposed = scan_main_role(recipe->scan) == SINOGRAMS;
    const GArray *rows = transposed ? recipe->only_frames : recipe->only_rows;
    g_autoptr(GArray) binned = numbers_new();
    Recipe whole = *recipe;

    *(transposed ? &whole.only_frames : &whole.only_rows) = NULL;
    add_projections(chain, &whole);
    chain_add(chain, "transpose-projections", "transpose-straight");
    if (!rows)
        return;
    for (gint64 i = 0; i + recipe->bin <= rows->len; i += recipe->bin)
        numbers_add(binned, floor(NUMBER_AT(rows, i) / (double)recipe->bin));
    chain_add(chain, "pick", NULL);
    chain_set_array(chain, "indices", binned);
}

void add_sinograms(Chain *chain, const Recipe *recipe)
{
    (recipe_straightens(recipe) ? add_straight_sinograms : add_detector_sinograms)(chain, recipe);
}

void add_attenuation(Chain *chain, const Recipe *recipe)
{
    if (scan_main_role(recipe->scan) == SINOGRAMS) {
        add_sinograms(chain, recipe);
    } else if (recipe->only_rows && recipe_straightens(recipe)) {
        add_sinograms(chain, recipe);
        chain_add(chain, "transpose-projections", NULL);
    } else {
        add_projections(chain, recipe);
    }
}

void add_half_fan(Chain *chain, const Recipe *recipe)
{
    const double axis = recipe_own_axis(recipe), right = (double)recipe_columns(recipe) - 1 - axis;

    if (!recipe->half_acquisition)
        return;
    add_formula(chain, "blend", "v * (1 + sinpi(clamp((x - $af) / $bf, -1.0f, 1.0f) / 2))", axis,
                axis < right ? MAX(axis, 0.5) : -MAX(right, 0.5));
    chain_set_number(chain, "dimensions", 2);
    chain_add(chain, "pad", "widen");
    chain_set_number(chain, "x", (double)recipe_widening_left(recipe));
    chain_set_number(chain, "width", (double)(recipe_columns(recipe) + recipe_widening(recipe)));
}
