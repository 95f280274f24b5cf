/* One grey range for a volume of 8 or 16 bits. */
#include "recipe.h"

enum { PAIRS = 7 };

/* The same slices whatever --rows says, so that separate runs share one grey scale. They are lit, and come in pairs, as
 * they are made. */
static GArray *sample_slices(const Recipe *recipe)
{
    const Window *lit = &recipe->lit;
    const gint64 top = recipe->flipped ? recipe->scan->rows - lit->y - lit->height : lit->y;
    const gint64 slices = CLAMP((top + lit->height) / recipe->bin, 1, recipe_slices(recipe));
    const gint64 first = MIN((top + 2 * recipe->bin - 1) / recipe->bin / 2 * 2, slices - 1);
    const gint64 pairs = (slices - first + 1) / 2, taken = MIN(pairs, PAIRS);
    GArray *indices = g_array_new(FALSE, FALSE, sizeof(double));

    for (gint64 i = 0; i < 2 * taken; i++) {
        const gint64 slice = first + 2 * (pairs * (i | 1) / (2 * taken)) + i % 2;
        if (slice < slices)
            g_array_append_vals(indices, &(double){(double)slice}, 1);
    }
    return indices;
}

/* The detector rows of the slices, if those are all that they depend on and files can give just them; else NULL. */
static GArray *own_rows(const Recipe *recipe, const GArray *slices)
{
    const Corrections *steps = &recipe->corrections;

    for (Role role = 0; role < ROLES; role++)
        if (!frames_pick_rows(&recipe->scan->frames[role]))
            return NULL;
    if (!recipe->beam.is_parallel || steps->zingers || recipe->flipped || steps->delta_beta > 0 ||
        !recipe->scan->frames[FLATS].count || recipe_straightens(recipe))
        return NULL;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(double));
    for (gint64 i = 0; i < slices->len * recipe->bin; i++) {
        const double row =
            g_array_index(slices, double, i / recipe->bin) * (double)recipe->bin + (double)(i % recipe->bin);
        g_array_append_val(rows, row);
    }
    return rows;
}

static gboolean sample_range(Session *session, const Recipe *recipe, double range[2], GError **error)
{
    g_autoptr(GArray) slices = sample_slices(recipe),
                      rows = recipe->given->settings->len ? NULL : own_rows(recipe, slices);
    Chain chain = chain_begin(session);
    Recipe sample = *recipe;

    sample.first_row = 0;
    sample.end_row = recipe_slices(recipe);
    sample.only_rows = rows;
    add_slices(&chain, &sample, NULL);
    if (!chain.error)
        option_apply_settings(recipe->given, chain.graph, TRUE, &chain.error);
    if (!rows) {
        chain_add(&chain, "pick", NULL);
        chain_set_array(&chain, "indices", slices);
    }
    chain_add(&chain, "value-range", "range");
    chain_set_number(&chain, "outliers", 1e-5);
    /* Else each pair is a part, so that the rows between are not read. */
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), rows ? 0 : 2, error);
    if (!run)
        return FALSE;

    /* The other slices reach a little further. */
    const double low = result_of(run, "range", "low"), high = result_of(run, "range", "high");
    const double margin = high > low ? 0.05 * (high - low) : 1;
    range[0] = low - margin;
    range[1] = high + margin;
    session_agree(session, range, 2);
    return isfinite(range[0]) ||
           tomo_fail(error, BF_ERROR_INPUT, "the sample slices have no finite values; give --range");
}

gboolean recipe_choose_range(Session *session, Recipe *recipe, GError **error)
{
    Output *output = &recipe->output;
    double range[] = {output->low, output->high};

    if (output->bits == 32)
        return TRUE;
    if (isnan(output->low) && !sample_range(session, recipe, range, error))
        return FALSE;
    output->low = (float)range[0];
    output->high = (float)range[1];
    session_note(session, "range: %.9g:%.9g in %s", output->low, output->high, recipe_unit(recipe));
    return TRUE;
}
