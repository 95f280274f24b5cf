/* The check: what is no measurement is left out and named. What would change a valid one is advised, and
 * applied under --auto. */
#include "blemishes.h"
#include "findings.h"

static void clear_advice(void *advice)
{
    g_free(((Advice *)advice)->option);
    g_free(((Advice *)advice)->reason);
}

void findings_init(Findings *findings, const Scan *scan)
{
    *findings = (Findings){.brightness = numbers_new(),
                           .residual = numbers_new(),
                           .motion = NAN,
                           .advice = g_array_new(FALSE, FALSE, sizeof(Advice))};
    g_array_set_clear_func(findings->advice, clear_advice);
    for (Role role = 0; role < ROLES; role++)
        findings->skipped[role] = numbers_new();
    for (gint64 view = 0; view < scan->views; view++) {
        numbers_add(findings->brightness, NAN);
        numbers_add(findings->residual, NAN);
    }
}

void findings_clear(Findings *findings)
{
    for (Role role = 0; role < ROLES; role++)
        g_clear_pointer(&findings->skipped[role], g_array_unref);
    g_clear_pointer(&findings->brightness, g_array_unref);
    g_clear_pointer(&findings->residual, g_array_unref);
    g_clear_pointer(&findings->advice, g_array_unref);
    g_free(findings->projection.values);
    g_free(findings->flat.values);
    g_free(findings->bands.values);
    g_free(findings->straight.values);
    g_free(findings->axis.curve);
}

gboolean advise(Session *session, const Options *options, Findings *findings, Advice advice, gboolean changes_values)
{
    advice.applied = options->automatic;
    g_array_append_val(findings->advice, advice);
    if (advice.applied)
        session_note(session, "auto: %s, because %s", advice.option, advice.reason);
    else if (changes_values)
        session_warn(session, advice.code, "%s; give %s, or --auto", advice.reason, advice.option);
    else
        session_note(session, "advice: %s, because %s", advice.option, advice.reason);
    return advice.applied;
}

/* No beam drifts by so much, so the flats had another exposure or dose. */
static void even_out_dose(Session *session, Recipe *recipe, Findings *findings)
{
    const GArray *before = recipe->references.factors;
    const Bands *bands = &findings->bands;
    const double level = findings->air.level;
    GArray *factors = recipe_keep(recipe, numbers_new());

    for (gint64 view = 0; view < recipe->scan->views; view++)
        numbers_add(factors, (before ? NUMBER_AT(before, view) : 1) * exp(level));
    recipe->references.factors = factors;
    for (gint64 i = 0; i < bands->count * bands->views * bands->columns; i++)
        bands->values[i] -= (float)level;
    findings->air.level = 0;
    session_warn(
        session, "flats-rescaled",
        "the air beside the sample transmits %.3g, so the flats had another exposure or dose, and are scaled to it; "
        "--air %ld:%ld does that for each view",
        exp(-level), findings->air.columns.first, findings->air.columns.end);
}

/* Air that is not sure gets no warning. */
static void advise_air(Session *session, const Options *options, Recipe *recipe, Findings *findings, Air air,
                       gboolean is_sure)
{
    const gboolean off = recipe->scan->frames[FLATS].count && fabs(air.level) > 0.05;

    if (!air.columns.given || (!off && air.flicker < 0.03))
        return;
    const Advice advice = {
        .code = off ? "air-level" : "beam-varies",
        .option = g_strdup_printf("--air %ld:%ld", air.columns.first, air.columns.end),
        .reason =
            off ? g_strdup_printf("%s beside the sample transmits %.2f of the flats, not 1, which offsets the values",
                                  is_sure ? "the air" : "what seems to be air", exp(-air.level))
                : g_strdup_printf("the beam varies by %.0f %% from view to view", 100 * air.flicker)};
    if (advise(session, options, findings, advice, is_sure))
        recipe->corrections.air = air.columns;
}

static void check_air(Session *session, const Options *options, Recipe *recipe, Findings *findings)
{
    const gboolean has_flats = recipe->scan->frames[FLATS].count > 0;

    if (recipe->corrections.is_attenuation || recipe->corrections.air.given)
        return;
    if (findings->air.columns.given) {
        if (has_flats && fabs(findings->air.level) > log(1.6))
            even_out_dose(session, recipe, findings);
        advise_air(session, options, recipe, findings, findings->air, TRUE);
    } else if (has_flats) {
        const Air likely = find_air(recipe, &findings->bands, TRUE);
        if (likely.left && likely.right)
            advise_air(session, options, recipe, findings, likely, FALSE);
    } else if (findings->white > 1.5) {
        session_warn(session, "air-guessed",
                     "there are no flats, and no columns that see only air, so the air level is a guess and the values "
                     "may be too low; give --flats or --air, or --no-log if the data is attenuation");
    }
}

/* The slices of those rows are zero. Unlit columns matter only in that the detector is narrower than it seems. */
static void warn_of_unlit_rows(Session *session, const Recipe *recipe)
{
    const Window *lit = &recipe->lit;
    const gint64 top = recipe->flipped ? recipe->scan->rows - lit->y - lit->height : lit->y;

    if (recipe->first_row * recipe->bin < top || recipe->end_row * recipe->bin > top + lit->height)
        session_warn(session, "rows-unlit",
                     "the beam reaches only the rows %ld:%ld, and the others count as air; --rows %ld:%ld leaves out "
                     "their slices",
                     top, top + lit->height, top, top + lit->height);
}

gboolean check_frames(Session *session, const Options *options, Recipe *recipe, Findings *findings, GError **error)
{
    if (!check_references(session, recipe, findings, error) || !check_detector(session, recipe, findings, error))
        return FALSE;
    g_autofree Look *looks = read_bands(session, recipe, findings, error);
    if (!looks)
        return FALSE;
    warn_of_unlit_rows(session, recipe);
    check_views(session, recipe, looks, findings);
    check_coverage(session, recipe);
    findings->air = find_air(recipe, &findings->bands, FALSE);
    check_air(session, options, recipe, findings);
    return TRUE;
}

static void check_blemishes(Session *session, const Options *options, Recipe *recipe, Findings *findings, Blemishes own)
{
    Corrections *corrections = &recipe->corrections;
    const Blemishes found = judge_blemishes(session, own);
    /* An edge that is shifted in one view looks like a spot. */
    const Blemishes steady = found.zingers_needed && recipe->straightening.across
                                 ? judge_blemishes(session, search_blemishes(recipe, straight_bands(findings)))
                                 : found;

    if (steady.zingers_needed && !corrections->zingers && !corrections->is_attenuation) {
        const Advice advice = {
            .code = "zingers",
            .option = g_strdup("--zingers"),
            .reason = g_strdup_printf("the check's rows have %ld bright spots in single views", steady.zingers)};
        corrections->zingers = advise(session, options, findings, advice, FALSE);
        corrections->median |= corrections->zingers && !options->flat_average;
    }
    if (found.rings_needed && !corrections->rings) {
        const Advice advice = {.code = "rings",
                               .option = g_strdup("--rings auto"),
                               .reason = g_strdup_printf("some columns are off by up to %.1f %% throughout the scan",
                                                         100 * MAX(found.stripes.height, found.stripes.faint_height))};
        corrections->rings = advise(session, options, findings, advice, FALSE) ? "auto" : NULL;
    }
}

typedef struct {
    Session *session;
    const Recipe *recipe;
    Findings *findings;
    gboolean has_residual;
    Blemishes blemishes;
} Inspection;

/* Each keeps only a core for each band busy. */
static void inspect(gint64 index, void *data)
{
    Inspection *inspection = data;

    if (index == 0)
        inspection->has_residual = check_residual(inspection->session, inspection->recipe, inspection->findings);
    else
        inspection->blemishes = search_blemishes(inspection->recipe, &inspection->findings->bands);
}

gboolean check_agreement(Session *session, const Options *options, Recipe *recipe, Findings *findings, GError **error)
{
    Inspection inspection = {session, recipe, .findings = findings};

    run_at_once(2, inspect, &inspection);
    /* Other beams have no residual to tell. */
    double unsteady = inspection.has_residual || !recipe->beam.is_parallel;
    check_arc(session, recipe, findings);
    session_agree(session, &unsteady, 1);
    if (unsteady != 0 && !review_shifts(session, options, recipe, findings, error))
        return FALSE;
    check_blemishes(session, options, recipe, findings, inspection.blemishes);
    g_clear_pointer(&findings->straight.values, g_free);
    return TRUE;
}
