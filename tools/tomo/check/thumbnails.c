#include "thumbnails.h"

static void add_shrinking(Chain *chain, const char *direction, gint64 size)
{
    if (size == 1)
        return;
    chain_add(chain, "shrink", NULL);
    chain_set(chain, "direction", direction);
    chain_set_number(chain, "size", (double)size);
}

/* Ends the chain in `*values`, which it allocates, and runs it. */
static gboolean fetch(Session *session, Chain *chain, float **values, gint64 floats, gint64 part, GError **error)
{
    *values = g_try_new(float, floats);
    if (!*values && !chain->error)
        tomo_fail(&chain->error, BF_ERROR_MEMORY, "there is no host memory to look at the views");
    chain_add_memory_out(chain, *values, floats);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(chain, error), part, error);
    return run != NULL;
}

gboolean read_thumbnails(Session *session, const Recipe *recipe, const GArray *indices, gint64 most_columns,
                         gint64 most_rows, Thumbnails *thumbnails, GError **error)
{
    const Window *lit = &recipe->lit;
    const gint64 first = MAX(recipe->first_column, lit->x),
                 width = MIN(recipe->first_column + recipe->columns, lit->x + lit->width) - first;
    const gint64 across = (width - 1) / most_columns + 1, down = (lit->height - 1) / most_rows + 1;
    g_autoptr(GArray) views = numbers_pick(recipe->views.kept, indices);
    Recipe some = recipe_plain(recipe);
    Chain chain = chain_begin(session);

    *thumbnails = (Thumbnails){width / across,
                               lit->height / down,
                               indices ? indices->len : recipe->views.count,
                               {(double)first + (double)(across - 1) / 2, (double)lit->y + (double)(down - 1) / 2},
                               {(double)across, (double)down},
                               NULL};
    some.views.kept = views;
    add_attenuation(&chain, &some);
    if (scan_main_role(recipe->scan) == SINOGRAMS)
        chain_add(&chain, "transpose-projections", NULL);
    if (width < recipe->columns || lit->height < recipe->scan->rows) {
        chain_add(&chain, "crop", NULL);
        chain_set_number(&chain, "x", (double)(first - recipe->first_column));
        chain_set_number(&chain, "y", (double)lit->y);
        chain_set_number(&chain, "width", (double)width);
        chain_set_number(&chain, "height", (double)lit->height);
    }
    /* Down first, where neighbouring items read neighbouring samples. */
    add_shrinking(&chain, "vertical", down);
    add_shrinking(&chain, "horizontal", across);
    return fetch(session, &chain, &thumbnails->values, thumbnails->count * thumbnails->width * thumbnails->height, 0,
                 error);
}

gboolean read_straight_bands(Session *session, const Recipe *recipe, const Bands *crooked, Bands *bands, GError **error)
{
    const gint64 thickness = crooked->thickness;
    const Recipe plain = recipe_plain(recipe);
    g_autoptr(GArray) picked = numbers_new();
    Chain chain = chain_begin(session);

    *bands = *crooked;
    for (gint64 band = 0; band < bands->count; band++) {
        const gint64 index = MIN((gint64)crooked->rows[band], recipe->scan->rows - thickness) / thickness;
        if (picked->len && NUMBER_AT(picked, picked->len - 1) == (double)index)
            continue;
        bands->rows[picked->len] = (double)(index * thickness) + (double)(thickness - 1) / 2;
        numbers_add(picked, (double)index);
    }
    bands->count = picked->len;
    add_attenuation(&chain, &plain);
    if (scan_main_role(recipe->scan) == PROJECTIONS) {
        chain_add(&chain, "average-rows", NULL);
        chain_set_number(&chain, "size", (double)thickness);
        chain_add(&chain, "transpose-projections", NULL);
    }
    chain_add(&chain, "pick", NULL);
    chain_set_array(&chain, "indices", picked);
    /* Each band is a part, so that the rows between are not read. */
    return fetch(session, &chain, &bands->values, bands->count * bands->views * bands->columns, 1, error);
}
