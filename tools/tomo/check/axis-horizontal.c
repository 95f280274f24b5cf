/* Tells a sample that turns about a horizontal axis. Its matter moves along the columns, so the sums of rows change
 * from view to view while those of columns stay; and opposite views are mirror images about a row. */
#include "axis-parts.h"

enum { VIEWS = 7, FEWEST_ROWS = 16, MOST_ROWS = 128, CELLS = 16 };

gboolean rows_keep_their_sums(const Binned *binned)
{
    const Bands *bands = &binned->bands;
    const gint64 columns = bands->columns;
    double net = 0, gross = 0;

    for (gint64 band = 0; band < bands->count; band++) {
        const double *means = binned_means(binned, band);
        for (gint64 sector = 0; sector < SECTORS / 2; sector++) {
            double sum = 0;
            for (gint64 x = 0; x < columns; x++) {
                const double change = means[sector * columns + x] - means[(sector + SECTORS / 3) * columns + x];
                sum += change;
                gross += fabs(change);
            }
            net += fabs(sum);
        }
    }
    return net <= 0.2 * gross;
}

/* Views from one end of the first half turn to the other, in the scan's order; `ends` gets the places of those two. */
static GArray *spread_views(const Recipe *recipe, guint ends[2])
{
    g_autofree SortedView *views = views_sorted(&recipe->views);
    GArray *indices = g_array_new(FALSE, FALSE, sizeof(double));
    gint64 last = 0;

    while (last + 1 < recipe->views.count && views[last + 1].angle <= views[0].angle + 180.001)
        last++;
    for (gint64 index = 0; index < recipe->views.count; index++)
        for (gint64 i = 0; i < VIEWS; i++)
            if ((gint64)views[last * i / (VIEWS - 1)].index == index) {
                ends[0] = (gint64)views[0].index == index ? indices->len : ends[0];
                ends[1] = (gint64)views[last].index == index ? indices->len : ends[1];
                g_array_append_vals(indices, &(double){(double)index}, 1);
                break;
            }
    return indices;
}

/* How much the views' profiles differ, in coarse cells, but for their levels. */
static double change_of(const double *profiles, gint64 length, gint64 views)
{
    const gint64 size = length / CELLS;
    double squares = 0;

    for (gint64 view = 1; view < views; view++) {
        double sum = 0;
        for (gint64 cell = 0; cell < CELLS; cell++) {
            double change = 0;
            for (gint64 i = cell * size; i < (cell + 1) * size; i++)
                change += (profiles[view * length + i] - profiles[(view - 1) * length + i]) / (double)size;
            sum += change;
            squares += change * change;
        }
        squares -= sum * sum / CELLS;
    }
    return squares;
}

/* The place about which the slopes of two profiles are mirror images, or NAN. */
static double mirror_place(const double *a, const double *b, gint64 length)
{
    double energy = 0, best = 0, place = NAN;

    for (gint64 i = 2; i < length - 2; i++)
        energy += pow(a[i + 2] - a[i - 2], 2) + pow(b[i + 2] - b[i - 2], 2);
    for (gint64 twice = 0; twice < 2 * length; twice++) {
        double match = 0;
        for (gint64 i = MAX(2, twice - length + 3); i < MIN(length - 2, twice - 1); i++)
            match -= 2 * (a[i + 2] - a[i - 2]) * (b[twice - i + 2] - b[twice - i - 2]);
        place = match > best ? (double)twice / 2 : place;
        best = MAX(best, match);
    }
    return best > 0.6 * energy ? place : NAN;
}

gboolean find_horizontal_axis(Session *session, const Recipe *recipe, double *row, GError **error)
{
    const gint64 size = (recipe->scan->rows - 1) / MOST_ROWS + 1, rows = recipe->scan->rows / size;
    const gint64 columns = recipe->columns;
    guint ends[2] = {0};

    *row = NAN;
    if (rows < FEWEST_ROWS || scan_main_role(recipe->scan) != PROJECTIONS)
        return TRUE;
    g_autoptr(GArray) indices = spread_views(recipe, ends);
    const gint64 views = indices->len;
    g_autofree float *frames = g_new(float, views *rows *columns);
    Chain chain = chain_begin(session);

    add_some_frames(&chain, recipe, indices);
    chain_add(&chain, "average-rows", NULL);
    chain_set_number(&chain, "size", (double)size);
    chain_add_memory_out(&chain, frames, views * rows * columns);
    g_autoptr(BfRun) run = session_probe(session, chain_finish(&chain, error), 0, error);
    if (!run)
        return FALSE;

    g_autofree double *of_rows = g_new0(double, views *rows), *of_columns = g_new0(double, views *columns);
    for (gint64 line = 0; line < views * rows; line++)
        for (gint64 x = 0; x < columns; x++) {
            of_rows[line] += frames[line * columns + x] / (double)columns;
            of_columns[line / rows * columns + x] += frames[line * columns + x] / (double)rows;
        }
    /* A beam that moves up and down changes the rows too, but gives no mirror images. */
    if (change_of(of_rows, rows, views) > 8 * change_of(of_columns, columns, views))
        *row = (mirror_place(of_rows + ends[0] * rows, of_rows + ends[1] * rows, rows) + 0.5) * (double)size - 0.5;
    return TRUE;
}
