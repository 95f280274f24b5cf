/* Flats and darks that are no measurement of the beam or of its absence. */
#include "findings.h"

enum { ROWS = 24 };

typedef enum { SOUND, NO_NUMBERS, NO_BEAM, ODD_BEAM, SHADOWED, LIT, BLANK, FAULTS } Fault;

typedef struct {
    Role role;
    gint64 index;
    double set, exposure;
    double mean, cells[ROWS * BLOCKS]; /* means of blocks; NAN where they have no value */
    Fault fault;
} Reference;

typedef struct {
    Reference *references;
    const Frames *frames;
    gint64 rows;
} Survey;

static void measure(gint64 index, const float *values, void *data)
{
    const Survey *survey = data;
    const gint64 width = survey->frames->width, blocks = CLAMP(width / 8, 1, BLOCKS);
    const float top = top_of(survey->frames->sample);
    Reference *reference = &survey->references[index];
    double total = 0, counted = 0, finite = 0;

    for (gint64 cell = 0; cell < (gint64)ROWS * BLOCKS; cell++) {
        const gint64 row = cell / BLOCKS, block = cell % BLOCKS;
        double sum = 0, count = 0;
        for (gint64 x = block * width / blocks;
             row < survey->rows && block < blocks && x < (block + 1) * width / blocks; x++) {
            const float value = values[row * width + x];
            finite += isfinite(value) != 0;
            /* The top of the type may mask a pixel. */
            if (isfinite(value) && value < top) {
                sum += value;
                count++;
            }
        }
        reference->cells[cell] = count ? sum / count : NAN;
        total += sum;
        counted += count;
    }
    reference->mean = counted ? total / counted : top;
    reference->fault = 2 * finite < (double)(width * survey->rows) ? NO_NUMBERS : SOUND;
}

static gboolean survey_role(Session *session, const Scan *scan, Role role, GArray *all, GError **error)
{
    const Frames *frames = &scan->frames[role];
    g_autoptr(GArray) rows = spread_indices(0, scan->rows, ROWS);
    const guint first = all->len;

    for (gint64 i = 0; i < frames->count; i++) {
        const double set = frames->places ? NUMBER_AT(frames->places, i) : -(double)role;
        g_array_append_vals(all, &(Reference){role, i, set, frame_exposure(frames, i), .fault = SOUND}, 1);
    }
    return !frames->count || frames_visit(session, frames, role_names[role], NULL, rows, measure,
                                          &(Survey){&g_array_index(all, Reference, first), frames, rows->len}, error);
}

#define FOR_SOUND(reference, all)                                                                                      \
    for (Reference *reference = &g_array_index(all, Reference, 0);                                                     \
         (reference) < &g_array_index(all, Reference, (all)->len); (reference)++)                                      \
        if ((reference)->fault == SOUND)

/* Light only adds, so the darkest dark is right, unless it is all zeros. Returns their level. */
static double judge_darks(GArray *darks, GArray *flats, double level)
{
    double least = INFINITY, brightest = -INFINITY;

    FOR_SOUND (dark, darks)
        least = dark->mean != 0 ? fmin(least, dark->mean) : least;
    FOR_SOUND (flat, flats)
        brightest = fmax(brightest, flat->mean);
    if (!isfinite(least))
        return level;
    const double tolerance = fmax(0.02 * (brightest - least), 0.05 * fabs(least));
    FOR_SOUND (dark, darks)
        dark->fault = dark->mean > least + tolerance ? LIT : dark->mean == 0 && least > 1 ? BLANK : SOUND;
    return least;
}

/* From here on a flat's values are the beam in a unit of time. */
static void judge_brightness(GArray *flats, double dark)
{
    gboolean timed = TRUE;
    double brightest = 0;

    FOR_SOUND (flat, flats)
        timed &= flat->exposure > 0;
    FOR_SOUND (flat, flats) {
        const double exposure = timed ? flat->exposure : 1;
        flat->mean = (flat->mean - dark) / exposure;
        for (int i = 0; i < ROWS * BLOCKS; i++)
            flat->cells[i] = (flat->cells[i] - dark) / exposure;
        brightest = fmax(brightest, isfinite(flat->mean) ? flat->mean : 0);
    }
    FOR_SOUND (flat, flats)
        flat->fault = flat->mean < 0.1 * brightest ? NO_BEAM : SOUND;
}

/* How much deeper a flat lies below the brightest in some blocks than in others. */
static double shadow_depth(const Reference *flat, const double *envelope, double brightest)
{
    double ratios[ROWS * BLOCKS];

    for (int i = 0; i < ROWS * BLOCKS; i++)
        ratios[i] = envelope[i] > 0.2 * brightest ? flat->cells[i] / envelope[i] : NAN;
    return 1 - quantile(ratios, (gint64)ROWS * BLOCKS, 0.02) / quantile(ratios, (gint64)ROWS * BLOCKS, 0.9);
}

/* Among the flats of one set, or of all if that is NAN. The clearer flats show what noise and drift can do. */
static void judge_shadows(GArray *flats, double set, double least_depth)
{
    double envelope[ROWS * BLOCKS] = {0};
    g_autoptr(GArray) depths = numbers_new();
    guint next = 0;

    FOR_SOUND (flat, flats)
        for (int i = 0; (isnan(set) || flat->set == set) && i < ROWS * BLOCKS; i++)
            envelope[i] = fmax(envelope[i], flat->cells[i]);
    const double brightest = quantile(envelope, (gint64)ROWS * BLOCKS, 1);
    FOR_SOUND (flat, flats)
        numbers_add(depths, isnan(set) || flat->set == set ? shadow_depth(flat, envelope, brightest) : NAN);
    const double limit = fmax(least_depth, 3 * numbers_quantile(depths, 0.2));
    FOR_SOUND (flat, flats)
        flat->fault = NUMBER_AT(depths, next++) > limit ? SHADOWED : SOUND;
}

static void judge_set(GArray *flats, double set)
{
    g_autoptr(GArray) means = numbers_new();

    judge_shadows(flats, set, 0.05);
    FOR_SOUND (flat, flats)
        if (flat->set == set)
            numbers_add(means, flat->mean);
    const double usual = numbers_quantile(means, 0.51);
    FOR_SOUND (flat, flats)
        if (flat->set == set && (flat->mean < 0.7 * usual || flat->mean > usual / 0.7))
            flat->fault = ODD_BEAM;
}

static void leave_out(Session *session, Recipe *recipe, Findings *findings, GArray *all, Role role)
{
    static const char *const reasons[FAULTS] = {NULL,
                                                "have no finite values",
                                                "have no beam",
                                                "are much brighter or darker than the others",
                                                "have a shadow, as of the sample,",
                                                "are lit",
                                                "are all zeros"};
    GArray *kept = recipe_keep(recipe, numbers_new());

    for (Fault fault = SOUND; fault < FAULTS; fault++) {
        g_autoptr(GArray) these = fault == SOUND ? g_array_ref(kept) : numbers_new();
        for (guint i = 0; i < all->len; i++) {
            const Reference *reference = &g_array_index(all, Reference, i);
            if (reference->role == role && reference->fault == fault)
                numbers_add(these, (double)reference->index);
            if (reference->role == role && fault == SOUND && reference->fault != SOUND)
                numbers_add(findings->skipped[role], (double)reference->index);
        }
        g_autofree char *list = numbers_text(these);
        if (fault != SOUND && these->len)
            session_warn(session, role == DARKS ? "darks-skipped" : "flats-skipped",
                         "%s that %s are left out: %s (%u of %ld). See why, before the next scan", role_names[role],
                         reasons[fault], list, these->len, recipe->scan->frames[role].count);
    }
    recipe->references.kept[role] = findings->skipped[role]->len ? kept : NULL;
}

static gboolean has_sound(GArray *all)
{
    FOR_SOUND (reference, all)
        return TRUE;
    return all->len == 0;
}

gboolean check_references(Session *session, Recipe *recipe, Findings *findings, GError **error)
{
    g_autoptr(GArray) flats = g_array_new(FALSE, FALSE, sizeof(Reference)),
                      darks = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_autoptr(GHashTable) sets = g_hash_table_new(g_double_hash, g_double_equal);

    for (Role role = FLATS; role <= DARKS; role++)
        if (!survey_role(session, recipe->scan, role, role == DARKS ? darks : flats, error))
            return FALSE;
    if (!has_sound(flats) || !has_sound(darks))
        return tomo_fail(error, BF_ERROR_INPUT, "none of the %s has finite values; give others with --%s",
                         has_sound(flats) ? "darks" : "flats", has_sound(flats) ? "darks" : "flats");
    const double dark = judge_darks(darks, flats, darks->len ? 0 : recipe->scan->dark_level);
    gboolean any_beam = FALSE;
    FOR_SOUND (flat, flats)
        any_beam |= flat->mean > dark;
    /* Then the filter check-flats says what is wrong. */
    if (!any_beam)
        return TRUE;
    judge_brightness(flats, dark);
    FOR_SOUND (flat, flats)
        if (g_hash_table_add(sets, &flat->set))
            judge_set(flats, flat->set);
    judge_shadows(flats, NAN, 0.3);
    for (Role role = FLATS; role <= DARKS; role++)
        leave_out(session, recipe, findings, role == DARKS ? darks : flats, role);
    recipe_place_flats(recipe);
    return TRUE;
}
