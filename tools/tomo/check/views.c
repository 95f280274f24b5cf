/* Views that are no measurement of the sample. */
#include "findings.h"

typedef enum { SOUND, NO_NUMBERS, NO_BEAM, BLOCKED, NO_SAMPLE, GLARING, REPEATED, FAULTS } Fault;

typedef struct {
    gint64 count;
    Fault *faults;
    double *brightest, *darkest, *left, *right; /* transmissions; the last three relative to the first */
    double *mass;                               /* mean attenuation, relative to that too */
} Traits;

static void take_traits(Traits *traits, gint64 i, const Look *look, double *brightness)
{
    double brightest = -INFINITY, darkest = INFINITY, left = NAN, right = NAN, sum = 0, mass = 0, count = 0;

    for (int block = 0; block < BLOCKS; block++) {
        const double value = look->transmission[block];
        if (!isfinite(value))
            continue;
        brightest = fmax(brightest, value);
        darkest = fmin(darkest, value);
        left = isnan(left) ? value : left;
        right = value;
        sum += value;
        count++;
    }
    for (int block = 0; block < BLOCKS; block++)
        if (isfinite(look->transmission[block]))
            mass -= log(fmax(look->transmission[block] / brightest, 0.005)) / count;
    traits->faults[i] = look->invalid > 0.5 || count == 0 ? NO_NUMBERS : SOUND;
    traits->brightest[i] = traits->faults[i] ? NAN : brightest;
    traits->darkest[i] = darkest / brightest;
    traits->left[i] = left / brightest;
    traits->right[i] = right / brightest;
    traits->mass[i] = mass;
    *brightness = sum / count;
}

/* Of the views that are sound so far. */
static double usual(const Traits *traits, const double *values, double share)
{
    g_autofree double *sound = g_new(double, traits->count);

    for (gint64 i = 0; i < traits->count; i++)
        sound[i] = traits->faults[i] == SOUND ? values[i] : NAN;
    return quantile(sound, traits->count, share);
}

/* A wide plate darkens by degrees as it turns edge on. The beam fails, and a rig comes, all at once. */
static void find_dark(Traits *traits, const SortedView *order)
{
    const double level = usual(traits, traits->brightest, 0.8);

    for (gint64 k = 0; k < traits->count && level > 0; k++) {
        const gint64 i = (gint64)order[k].index;
        const double own = traits->brightest[i];
        const double beside = fmax(traits->brightest[(gint64)order[MAX(k - 1, 0)].index],
                                   traits->brightest[(gint64)order[MIN(k + 1, traits->count - 1)].index]);
        if (own < 0.02 * level || (own < 0.25 * level && own < 0.4 * beside))
            traits->faults[i] = own < 0.02 * level ? NO_BEAM : BLOCKED;
        else if (own > 5 * level)
            traits->faults[i] = GLARING;
    }
}

/* Next to a dark view, others may be nearly as dark, or have the rig before a part of them. */
static void widen_dark(Traits *traits, const SortedView *order)
{
    const double level = usual(traits, traits->brightest, 0.8), darkest = usual(traits, traits->darkest, 0.5);

    for (int step = -1; step <= 1; step += 2) {
        for (gint64 k = step < 0 ? traits->count - 2 : 1; k >= 0 && k < traits->count; k += step) {
            const gint64 i = (gint64)order[k].index;
            const Fault before = traits->faults[(gint64)order[k - step].index];
            if (traits->faults[i] == SOUND && (before == NO_BEAM || before == BLOCKED) &&
                (traits->brightest[i] < 0.25 * level || fmin(traits->left[i], traits->right[i]) < 0.2 * darkest))
                traits->faults[i] = BLOCKED;
        }
    }
}

/* A sample within the detector attenuates as much in all in every view. */
static void find_odd_masses(Traits *traits)
{
    const double middle = usual(traits, traits->mass, 0.5), high = usual(traits, traits->mass, 0.75);
    const double scatter = high - usual(traits, traits->mass, 0.25);
    const gboolean whole = fmin(usual(traits, traits->left, 0.25), usual(traits, traits->right, 0.25)) > 0.9;

    for (gint64 i = 0; i < traits->count; i++) {
        if (traits->faults[i] != SOUND)
            continue;
        /* Against the air at the sides, since a phase fringe may be brighter still. */
        const double air = fmax(traits->left[i], traits->right[i]);
        if (whole && traits->mass[i] + log(air) > 1.2 * high + 6 * scatter + 0.1)
            traits->faults[i] = BLOCKED;
        else if (traits->mass[i] < 0.15 * middle && middle - traits->mass[i] > 6 * scatter + 0.02)
            traits->faults[i] = NO_SAMPLE;
    }
}

/* Noise makes any two frames differ. Where many are equal, there is no noise and the sample is round. */
static void find_repeats(Traits *traits, const Look *looks)
{
    g_autoptr(GArray) repeats = numbers_new();

    for (gint64 i = 1; i < traits->count; i++)
        if (traits->faults[i] == SOUND && looks[i].checksum == looks[i - 1].checksum &&
            traits->mass[i] == traits->mass[i - 1])
            numbers_add(repeats, (double)i);
    for (guint k = 0; k < repeats->len && 20L * repeats->len < traits->count; k++)
        traits->faults[(gint64)NUMBER_AT(repeats, k)] = REPEATED;
}

static void warn_of(Session *session, const Recipe *recipe, const Traits *traits, Fault fault)
{
    static const char *const reasons[FAULTS] = {NULL,
                                                "have no finite values",
                                                "are blank, as without beam,",
                                                "are blocked by something besides the sample",
                                                "show no sample",
                                                "are far brighter than the others",
                                                "repeat the frame before them"};
    g_autoptr(GArray) views = numbers_new();

    for (gint64 i = 0; i < traits->count; i++)
        if (traits->faults[i] == fault)
            numbers_add(views, (double)recipe_view(recipe, i));
    g_autofree char *list = numbers_text(views);
    if (views->len)
        session_warn(session, "views-skipped",
                     "views that %s are left out: %s (%u of %ld). --skip-views leaves them out without this warning",
                     reasons[fault], list, views->len, traits->count);
}

static void leave_out(Session *session, Recipe *recipe, Findings *findings, const Traits *traits)
{
    Bands *bands = &findings->bands;
    g_autoptr(GArray) kept = numbers_new();
    float *to = bands->values;

    for (gint64 i = 0; i < traits->count; i++)
        numbers_add(traits->faults[i] == SOUND ? kept : findings->skipped[PROJECTIONS], (double)recipe_view(recipe, i));
    if (kept->len == traits->count)
        return;
    for (Fault fault = NO_NUMBERS; fault < FAULTS; fault++)
        warn_of(session, recipe, traits, fault);
    for (gint64 row = 0; row < bands->count * traits->count; row++) {
        if (traits->faults[row % traits->count] == SOUND) {
            memmove(to, bands->values + row * bands->columns, sizeof(float) * bands->columns);
            to += bands->columns;
        }
    }
    bands->views = kept->len;
    recipe_keep_views(recipe, g_steal_pointer(&kept));
}

void check_views(Session *session, Recipe *recipe, const Look *looks, Findings *findings)
{
    const gint64 count = recipe->views.count;
    g_autofree SortedView *order = views_sorted(&recipe->views);
    g_autofree Fault *faults = g_new0(Fault, count);
    g_autofree double *values = g_new0(double, 5 * count);
    Traits traits = {count, faults, values, values + count, values + 2 * count, values + 3 * count, values + 4 * count};

    for (gint64 i = 0; i < count; i++)
        take_traits(&traits, i, &looks[i], &NUMBER_AT(findings->brightness, recipe_view(recipe, i)));
    const double level = usual(&traits, traits.brightest, 0.8);
    if (!(level > 0.002) && !recipe->corrections.is_attenuation) {
        session_warn(session, "no-beam",
                     "next to no beam reaches the detector in most views, so the slices mean nothing; see whether the "
                     "shutter was open, and whether the flats and darks belong to this scan");
        return;
    }
    if (isnan(level))
        return;
    find_dark(&traits, order);
    widen_dark(&traits, order);
    find_odd_masses(&traits);
    find_repeats(&traits, looks);
    leave_out(session, recipe, findings, &traits);
}
