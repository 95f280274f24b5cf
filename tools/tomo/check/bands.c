#include "bands.h"

gboolean read_bands(Session *session, const Recipe *recipe, Bands *bands, GError **error)
{
    const gint64 rows = recipe->scan->rows, thickness = CLAMP(rows / MOST_BANDS, 1, 4);
    Recipe plain = recipe_plain(recipe);

    *bands = (Bands){MIN(rows, MOST_BANDS), recipe->views.count, recipe->columns, .thickness = thickness};
    bands->values = g_new(float, bands->count * bands->views * bands->columns);
    for (gint64 i = 0; i < bands->count; i++) {
        const gint64 first = (rows - thickness) * (2 * i + 1) / (2 * bands->count),
                     size = bands->views * bands->columns;
        Chain chain = chain_begin(session);
        bands->rows[i] = (double)first + (double)(thickness - 1) / 2;
        add_sinograms(&chain, &plain);
        chain_add(&chain, "select", NULL);
        chain_set_number(&chain, "first", (double)first);
        chain_set_number(&chain, "number", (double)thickness);
        chain_add(&chain, "average", NULL);
        chain_add_memory_out(&chain, bands->values + i * size, size);
        g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
        if (!run)
            return FALSE;
    }
    return TRUE;
}
