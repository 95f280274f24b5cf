/* Averages the rows of a few views into bands on the host, so that the search for the axis need not wait for the
 * driver. It gives what add_some_frames() and average-rows give, to rounding, or else leaves the scan to them. */
#include "axis-parts.h"
#include "common/wide-vectors.h"
#include "reference-means.h"
#include "row-steps.h"

#include <stdatomic.h>

/* Scans with more samples in their mean dark and flats take so long that the wait does not count. */
enum { MOST_SAMPLES = 16 << 20 };
/* Across a wider gap, the filter `repair` does not take the nearest values. */
enum { WIDEST_GAP = 32 };

typedef struct {
    const Recipe *recipe;
    const GArray *views; /* by their number in the scan */
    gint64 thickness, sets;
    const float *means; /* of the darks, and of each set of flats */
    float *bands;
    atomic_llong repaired;
    atomic_bool has_wide_gap;
} Averaging;

static gboolean suits_the_host(const Recipe *recipe)
{
    const Scan *scan = recipe->scan;

    return scan->frames[FLATS].count && !recipe->corrections.is_attenuation && !recipe_straightens(recipe) &&
           (1 + count_sets(recipe)) * scan->rows * scan->columns <= MOST_SAMPLES;
}

/* Of a whole row of the detector. */
WITH_WIDE_VECTORS static void find_transmission(const Averaging *averaging, gint64 view, gint64 y, const float *raw,
                                                float *row)
{
    const Recipe *recipe = averaging->recipe;
    const gint64 width = recipe->scan->columns, size = recipe->scan->rows * width;
    const Blend blend = blend_of_view(recipe, averaging->sets, view);
    const float *dark = averaging->means + y * width, *from = dark + (1 + blend.from) * size,
                *to = dark + (1 + blend.to) * size;
    const float top = masked_from(recipe);

    for (gint64 x = 0; x < width; x++)
        row[x] = from[x] + blend.way * (to[x] - from[x]) - dark[x];
    mark_dead(row, width);
    for (gint64 x = 0; x < width; x++)
        row[x] = blend.factor * (unmasked(raw[x], top) - dark[x]) / row[x];
}

WITH_WIDE_VECTORS static void add_row(gint64 index, gint64 y, const float *raw, void *data)
{
    Averaging *averaging = data;
    const Recipe *recipe = averaging->recipe;
    const Window *lit = &recipe->lit;
    const gint64 band = y / averaging->thickness, lit_end = lit->x + lit->width, columns = recipe->columns;

    if (y < lit->y || y >= lit->y + lit->height || band >= recipe->scan->rows / averaging->thickness)
        return;
    g_autofree float *whole = g_new(float, recipe->scan->columns);
    float *row = whole + recipe->first_column,
          *sums = averaging->bands + (band * averaging->views->len + index) * columns;

    find_transmission(averaging, (gint64)NUMBER_AT(averaging->views, index), y, raw, whole);
    for (gint64 x = 0; x < lit->x; x++)
        whole[x] = whole[lit->x];
    for (gint64 x = lit_end; x < recipe->scan->columns; x++)
        whole[x] = whole[lit_end - 1];
    take_logarithms(row, columns);
    const Gaps gaps = repair_row(row, columns);
    if (gaps.samples)
        averaging->repaired += gaps.samples;
    if (gaps.widest > WIDEST_GAP && gaps.widest < columns)
        averaging->has_wide_gap = TRUE;

    const gboolean unlit_is_air = g_strcmp0(recipe->padding, "zero") == 0;
    const gint64 first = unlit_is_air ? MAX(lit->x - recipe->first_column, 0) : 0,
                 end = unlit_is_air ? MIN(lit_end - recipe->first_column, columns) : columns;
    for (gint64 x = first; x < end; x++)
        sums[x] += row[x];
}

gboolean average_views(Session *session, const Recipe *recipe, const GArray *indices, gint64 thickness, float **bands,
                       GError **error)
{
    const Scan *scan = recipe->scan;
    const Recipe plain = recipe_plain(recipe);
    const gint64 samples = scan->rows / thickness * indices->len * recipe->columns;

    *bands = NULL;
    if (!suits_the_host(&plain))
        return TRUE;
    g_autofree float *means = read_means(session, &plain, NULL, error), *sums = g_new0(float, samples);
    g_autoptr(GArray) views = numbers_pick(recipe->views.kept, indices);
    Averaging averaging = {&plain, views, thickness, count_sets(&plain), means, .bands = sums};
    const Visit visit = {&scan->frames[PROJECTIONS], role_names[PROJECTIONS], views, .row_visitor = add_row,
                         .data = &averaging};

    if (!means || !frames_visit_all(session, &visit, 1, error))
        return FALSE;
    /* With so many bad samples the flats may be at fault, and then check-flats says how. */
    if (averaging.has_wide_gap || 4 * averaging.repaired > recipe->lit.height * recipe->columns * indices->len)
        return TRUE;
    for (gint64 i = 0; i < samples; i++)
        sums[i] /= (float)thickness;
    *bands = g_steal_pointer(&sums);
    return TRUE;
}
