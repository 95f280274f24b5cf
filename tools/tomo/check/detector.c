/* From a few whole frames: the pixels that are masked, those that the beam reaches, and what the values are. */
#include "findings.h"
#include "row-steps.h"

enum { VIEWS = 3, SINOGRAM_ROWS = 12 };

/* The brightest of some frames at each pixel. NULL after an error. */
static float *load_brightest(Session *session, const Recipe *recipe, Role role, gint64 most, GError **error)
{
    const Frames *frames = &recipe->scan->frames[role];
    const GArray *kept = recipe->references.kept[role];
    g_autoptr(GArray) some = spread_indices(0, kept ? kept->len : frames->count, most),
                      indices = numbers_pick(kept, some);
    float *values = frames_load(session, frames, role_names[role], indices, NULL, error);
    const gint64 pixels = frames->width * frames->height;

    for (gint64 frame = 1; values && frame < indices->len; frame++)
        for (gint64 i = 0; i < pixels; i++)
            values[i] = MAX(values[i], values[frame * pixels + i]);
    return values;
}

/* The brightest of a few views, which a blank one cannot spoil. Sinograms give only some of its rows. */
static gboolean load_view(Session *session, const Recipe *recipe, Picture *view, GError **error)
{
    const Role role = scan_main_role(recipe->scan);
    g_autoptr(GArray) some = spread_indices(0, recipe->views.count, VIEWS),
                      views = numbers_pick(recipe->views.kept, some);
    g_autoptr(GArray) rows = role == SINOGRAMS ? spread_indices(0, recipe->scan->rows, SINOGRAM_ROWS) : NULL;
    const gint64 width = recipe->scan->columns, height = rows ? rows->len : recipe->scan->rows;
    g_autofree float *values = frames_load(session, &recipe->scan->frames[role], role_names[role], rows ? rows : views,
                                           rows ? views : NULL, error);
    const gint64 row_step = rows ? views->len * width : width, view_step = rows ? width : width * height;
    double most = -INFINITY;
    gint64 best = 0;

    if (!values)
        return FALSE;
    for (gint64 i = 0; i < views->len; i++) {
        double sum = 0;
        for (gint64 y = 0, x = 0; y < height; y++, x -= width) {
            const float *row = values + i * view_step + y * row_step;
            for (; x < width; x += 7)
                sum += isfinite(row[x]) ? row[x] : 0;
        }
        best = sum > most ? i : best;
        most = fmax(most, sum);
    }
    for (gint64 y = 0; y < height; y++)
        memmove(values + y * width, values + best * view_step + y * row_step, sizeof(float) * width);
    *view = (Picture){width, height, g_steal_pointer(&values)};
    return TRUE;
}

/* A detector that saturates gets there by degrees. A mask stands far above all else. */
static void find_mask(Session *session, Recipe *recipe, const Picture *view)
{
    const float top = top_of(recipe->scan->frames[scan_main_role(recipe->scan)].sample);
    gint64 masked = 0, near = 0;

    for (gint64 i = 0; isfinite(top) && i < view->width * view->height; i++) {
        masked += view->values[i] >= top;
        near += (view->values[i] >= 0.9F * top) & (view->values[i] < top);
    }
    if (masked == 0 || near > 0 || 2 * masked > view->width * view->height || recipe->corrections.is_attenuation)
        return;
    recipe->masked = top;
    for (gint64 i = 0; i < view->width * view->height; i++)
        view->values[i] = view->values[i] >= top ? NAN : view->values[i];
    session_note(session, "masked: %ld pixels have the greatest value of their type, and are interpolated", masked);
}

/* For each row, or else each column, the mean of its brightest eighth. Within the window only. */
static double *profile_of(const Picture *picture, const Window *window, gboolean of_rows)
{
    enum { PIECES = 8, TAKEN = 16 };
    const gint64 count = of_rows ? picture->height : picture->width;
    const gint64 first = of_rows ? window->x : window->y, length = of_rows ? window->width : window->height;
    const gint64 pieces = MIN(PIECES, length), stride = MAX(length / pieces / TAKEN, 1);
    double *profile = g_new(double, count);

    for (gint64 i = 0; i < count; i++) {
        profile[i] = NAN;
        for (gint64 piece = 0; piece < pieces; piece++) {
            double sum = 0, taken = 0;
            for (gint64 k = first + piece * length / pieces; k < first + (piece + 1) * length / pieces; k += stride) {
                const float value = picture->values[of_rows ? i * picture->width + k : k * picture->width + i];
                sum += isfinite(value) ? value : 0;
                taken += isfinite(value) != 0;
            }
            profile[i] = fmax(profile[i], sum / taken);
        }
    }
    return profile;
}

/* The pixels from one end of the profile that lie behind a slit: next to no beam, and then a steep rise. The
 * tails of a beam rise slowly, and are measurements. */
static gint64 unlit_from(const double *end, gint64 step, gint64 count, double top)
{
    const gint64 penumbra = MAX(4, count / 25);
    gint64 dark = 0, half_lit;

    while (dark < count && !(end[dark * step] > 0.03 * top))
        dark++;
    for (half_lit = dark; half_lit < count && end[half_lit * step] < 0.25 * top;)
        half_lit++;
    if (dark > 0 && half_lit < count && half_lit - dark <= penumbra)
        return half_lit;
    /* Where nothing at all arrives, the edge need not be steep. */
    for (dark = 0; dark < count && !(end[dark * step] > 0.003 * top);)
        dark++;
    return dark;
}

static void find_lit(Session *session, Recipe *recipe, const Picture *beam)
{
    Window lit = {.width = beam->width, .height = beam->height};
    g_autofree double *rows = profile_of(beam, &lit, TRUE);
    const double top = quantile(rows, beam->height, 0.98);

    if (!(top > 0))
        return;
    lit.y = unlit_from(rows, 1, beam->height, top);
    lit.height -= lit.y + unlit_from(rows + beam->height - 1, -1, beam->height, top);
    g_autofree double *columns = profile_of(beam, &lit, FALSE);
    const double middle = quantile(columns, beam->width, 0.95);
    lit.x = unlit_from(columns, 1, beam->width, middle);
    lit.width -= lit.x + unlit_from(columns + beam->width - 1, -1, beam->width, middle);
    if (lit.width < 2 || lit.height < 1)
        return;
    if (scan_main_role(recipe->scan) == SINOGRAMS)
        lit = (Window){.x = lit.x, .width = lit.width, .height = recipe->scan->rows};
    recipe->lit = lit;
    if (lit.width < recipe->scan->columns || lit.height < recipe->scan->rows)
        session_note(session, "lit: columns %ld:%ld and rows %ld:%ld; the rest is left out", lit.x, lit.x + lit.width,
                     lit.y, lit.y + lit.height);
}

/* Attenuation is 0 beside the sample, where intensities are greatest. Only slits look like it. */
static void judge_values(Session *session, Recipe *recipe, Findings *findings, const Picture *view)
{
    g_autofree double *columns = profile_of(view, &(Window){.width = view->width, .height = view->height}, FALSE);
    const double top = findings->white = quantile(columns, view->width, 0.98);
    const gint64 edge = MAX(view->width / BLOCKS, 1);
    const double sides =
        fmax(fabs(quantile(columns, edge, 0.5)), fabs(quantile(columns + view->width - edge, edge, 0.5)));
    const gboolean is_float = recipe->scan->frames[scan_main_role(recipe->scan)].sample == BF_F32;
    const gboolean slits = fabs(top - 1) < 0.1 && quantile(columns + unlit_from(columns, 1, view->width, top),
                                                           MIN(edge + 2, view->width / 4), 0.5) > 0.9 * top;

    if (recipe->corrections.is_attenuation) {
        if (sides > 20 && sides > 0.8 * top)
            session_warn(
                session, "not-attenuation",
                "the values are near %.4g at the sides, as intensities are; if they are those, leave out --no-log",
                sides);
    } else if (is_float && top > 0 && top < 20 && sides < 0.1 * top && !slits && !recipe->corrections.air.given) {
        recipe->corrections.is_attenuation = TRUE;
        recipe->corrections.count_saturated = FALSE;
        session_warn(session, "attenuation-already",
                     "the values are 0 at the sides and rise to %.3g in the sample, so they are taken for "
                     "attenuation and get no logarithm; say so with --no-log",
                     top);
    }
}

static void subtract(const Recipe *recipe, Picture *picture, const float *dark)
{
    const float top = masked_from(recipe), level = (float)recipe->scan->dark_level;

    for (gint64 i = 0; i < picture->width * picture->height; i++)
        picture->values[i] = unmasked(picture->values[i], top) - (dark ? dark[i] : level);
}

/* Floats of exactly 65535 come from a saturated 16-bit detector, unless the beam itself is brighter. */
static void widen_saturation(Recipe *recipe, const Picture *flat)
{
    gint64 brighter = 0;

    if (recipe->scan->frames[PROJECTIONS].sample != BF_F32 || recipe->corrections.saturation)
        return;
    for (gint64 i = 0; i < flat->width * flat->height; i++)
        brighter += flat->values[i] > G_MAXUINT16;
    if (100 * brighter > flat->width * flat->height)
        recipe->corrections.saturation = "3e38";
}

gboolean check_detector(Session *session, Recipe *recipe, Findings *findings, GError **error)
{
    const Scan *scan = recipe->scan;
    Picture *view = &findings->projection, *flat = &findings->flat;
    g_autofree float *dark = NULL;

    if (!load_view(session, recipe, view, error) ||
        (scan->frames[DARKS].count && !(dark = load_brightest(session, recipe, DARKS, 1, error))))
        return FALSE;
    find_mask(session, recipe, view);
    subtract(recipe, view, dark);
    if (scan->frames[FLATS].count) {
        *flat =
            (Picture){scan->columns, scan->rows, load_brightest(session, recipe, recipe->references.first, 2, error)};
        if (!flat->values)
            return FALSE;
        subtract(recipe, flat, dark);
        widen_saturation(recipe, flat);
    } else {
        judge_values(session, recipe, findings, view);
    }
    if (flat->values || !recipe->corrections.is_attenuation)
        find_lit(session, recipe, flat->values ? flat : view);
    return TRUE;
}
