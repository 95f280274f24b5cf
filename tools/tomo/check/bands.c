/* Reads a few thin bands of rows from every view, and corrects them. */
#include "findings.h"
#include "reference-means.h"
#include "row-steps.h"

enum { THICKEST = 4, AT_ONCE = 256 };

typedef struct {
    const Recipe *recipe;
    Bands *bands;
    Look *looks;
    gint64 first, end; /* the lit ones among the recipe's columns, on the detector */
    float white;       /* without flats */
    float *dark;       /* these have the bands' rows */
    float *beams;      /* behind the dark, for each set of flats; NAN where a pixel is dead */
    gint64 sets;
} Reader;

/* How much a row of the projection varies, in attenuation. */
static double contrast_of(const Reader *reader, const Findings *findings, gint64 row)
{
    const float *view = findings->projection.values + row * findings->projection.width, *flat = findings->flat.values;
    const gint64 length = reader->end - reader->first, blocks = MIN(length, BLOCKS),
                 stride = MAX(length / blocks / 16, 1);
    double least = INFINITY, most = -INFINITY;

    for (gint64 block = 0; block < blocks; block++) {
        double seen = 0, beam = 0;
        for (gint64 x = reader->first + block * length / blocks; x < reader->first + (block + 1) * length / blocks;
             x += stride) {
            const float own = flat ? flat[row * findings->flat.width + x] : 1;
            seen += isfinite(view[x] + own) ? view[x] : 0;
            beam += isfinite(view[x] + own) ? own : 0;
        }
        least = fmin(least, seen / beam);
        most = fmax(most, seen / beam);
    }
    return reader->recipe->corrections.is_attenuation ? most - least : (most - least) / most;
}

/* Evenly over the lit rows that see the sample. Sinograms are too large to average. */
static GArray *choose_rows(const Reader *reader, const Findings *findings)
{
    const Window *lit = &reader->recipe->lit;
    const gboolean transposed = scan_main_role(reader->recipe->scan) == SINOGRAMS;
    g_autoptr(GArray) contrasts = numbers_new(), seeing = numbers_new();
    Bands *bands = reader->bands;
    GArray *rows = numbers_new();

    for (gint64 row = lit->y; row < lit->y + lit->height; row++)
        numbers_add(contrasts, transposed ? 1 : contrast_of(reader, findings, row));
    const double enough = numbers_quantile(contrasts, 0.98) / 4;
    for (guint i = 0; i < contrasts->len; i++)
        if (!(NUMBER_AT(contrasts, i) < enough) || !(enough > 0))
            numbers_add(seeing, (double)(lit->y + i));
    bands->thickness = transposed ? 1 : CLAMP(seeing->len / MOST_BANDS, 1, THICKEST);
    g_autoptr(GArray) middles = spread_indices(0, seeing->len, MOST_BANDS);
    for (gint64 i = 0, free = lit->y; i < middles->len; i++) {
        const gint64 first = MAX((gint64)NUMBER_AT(seeing, (guint)NUMBER_AT(middles, i)) - bands->thickness / 2, free);
        free = first + bands->thickness;
        if (free > lit->y + lit->height)
            break;
        for (gint64 row = first; row < free; row++)
            numbers_add(rows, (double)row);
        bands->rows[bands->count++] = (double)(first + free - 1) / 2;
    }
    return rows;
}

static gboolean read_references(Session *session, Reader *reader, const GArray *rows, GError **error)
{
    const Recipe *recipe = reader->recipe;
    const Scan *scan = recipe->scan;
    const gint64 width = scan->columns, size = rows->len * width;

    reader->sets = count_sets(recipe);
    reader->dark = read_means(session, recipe, rows, error);
    if (!reader->dark)
        return FALSE;
    reader->beams = reader->dark + size;
    for (gint64 i = 0; i < size * reader->sets; i++)
        reader->beams[i] = scan->frames[FLATS].count ? reader->beams[i] - reader->dark[i % size] : reader->white;
    for (gint64 i = 0; i < size * reader->sets; i += width)
        mark_dead(reader->beams + i, width);
    return TRUE;
}

/* The ratio of sums, so that pixels count by their beam. Returns the samples that are not finite. */
static gint64 correct_band(const Reader *reader, gint64 view, gint64 band, const float *raw, gint64 pitch, float *row)
{
    const Recipe *recipe = reader->recipe;
    const gint64 width = recipe->scan->columns, thickness = reader->bands->thickness,
                 size = reader->bands->count * thickness * width;
    const Blend blend = blend_of_view(recipe, reader->sets, view);
    const float *from = reader->beams + blend.from * size, *to = reader->beams + blend.to * size;
    const float top = masked_from(recipe);
    int invalid = 0;

    /* Row by row and without branches, which makes vector loops. */
    for (gint64 left = reader->first; left < reader->end; left += AT_ONCE) {
        const gint64 count = MIN(AT_ONCE, reader->end - left);
        float seen[AT_ONCE] = {0}, beam[AT_ONCE] = {0};

        for (gint64 y = band * thickness; y < (band + 1) * thickness; y++) {
            const gint64 at = y * width + left;
            const float *values = raw + y * pitch + left, *dark = reader->dark + at;
            for (gint64 x = 0; x < count; x++) {
                const float signal = values[x] - dark[x], own = from[at + x] + blend.way * (to[at + x] - from[at + x]);
                const gboolean good = (values[x] < top) & (fabsf(signal + own) < INFINITY);
                const float good_signal = good ? signal : 0, good_beam = good ? own : 0;
                seen[x] += good_signal;
                beam[x] += good_beam;
                invalid += !(fabsf(values[x]) < INFINITY);
            }
        }
        for (gint64 x = 0; x < count; x++)
            row[left - recipe->first_column + x] = blend.factor * seen[x] / beam[x];
    }
    return invalid;
}

/* Returns how many of those columns have a value. */
static float add_to_look(Look *look, gint64 block, const float *row, gint64 first, gint64 end)
{
    float transmission = look->transmission[block], count = 0;
    double checksum = look->checksum;

    for (gint64 x = first; x < end; x++) {
        if (isfinite(row[x])) {
            transmission += row[x];
            checksum += row[x] * (double)(x + 1);
            count++;
        }
    }
    look->transmission[block] = transmission;
    look->checksum = checksum;
    return count;
}

/* `pitch` is the distance between the rows in `raw`. */
static void take_view(const Reader *reader, gint64 index, const float *raw, gint64 pitch)
{
    const Recipe *recipe = reader->recipe;
    const Bands *bands = reader->bands;
    const gboolean is_attenuation = recipe->corrections.is_attenuation;
    const gint64 first = reader->first - recipe->first_column, lit = reader->end - reader->first,
                 blocks = MIN(lit, BLOCKS);
    Look *look = &reader->looks[index];
    float counts[BLOCKS] = {0};

    for (gint64 band = 0; band < bands->count; band++) {
        float *row = bands->values + (band * bands->views + index) * bands->columns;
        for (gint64 x = 0; x < bands->columns; x++)
            row[x] = NAN;
        look->invalid += (float)correct_band(reader, recipe_view(recipe, index), band, raw, pitch, row) /
                         (float)(lit * bands->count * bands->thickness);
        for (gint64 block = 0; block < blocks; block++)
            counts[block] +=
                add_to_look(look, block, row, first + block * lit / blocks, first + (block + 1) * lit / blocks);
        if (!is_attenuation)
            take_logarithms(row + first, lit);
        repair_row(row, bands->columns);
    }
    for (int block = 0; block < BLOCKS; block++)
        look->transmission[block] /= counts[block];
}

static void take_projection(gint64 index, const float *values, void *reader)
{
    take_view(reader, index, values, ((Reader *)reader)->recipe->scan->columns);
}

static gboolean read_views(Session *session, Reader *reader, const GArray *rows, GError **error)
{
    const Recipe *recipe = reader->recipe;
    const Role role = scan_main_role(recipe->scan);
    const Frames *frames = &recipe->scan->frames[role];

    if (role == PROJECTIONS)
        return frames_visit(session, frames, role_names[role], recipe->views.kept, rows, take_projection, reader,
                            error);
    g_autofree float *sinograms = frames_load(session, frames, role_names[role], rows, recipe->views.kept, error);
    for (gint64 i = 0; sinograms && i < recipe->views.count; i++)
        take_view(reader, i, sinograms + i * frames->width, recipe->views.count * frames->width);
    return sinograms != NULL;
}

Look *read_bands(Session *session, const Recipe *recipe, Findings *findings, GError **error)
{
    const gboolean is_attenuation = recipe->corrections.is_attenuation;
    const gint64 end = recipe->first_column + recipe->columns;
    g_autofree Look *looks = g_new0(Look, recipe->views.count);
    Bands *bands = &findings->bands;
    /* As normalize-air has it, data that is no brighter than 1.5 is transmission already. */
    Reader reader = {recipe,
                     bands,
                     looks,
                     MAX(recipe->first_column, recipe->lit.x),
                     MIN(end, recipe->lit.x + recipe->lit.width),
                     .white = findings->white > 1.5 && !is_attenuation ? (float)findings->white : 1};

    if (reader.first >= reader.end) {
        tomo_fail(error, BF_ERROR_PIPELINE,
                  "the beam reaches only the columns %ld:%ld, and --columns chooses none of them", recipe->lit.x,
                  recipe->lit.x + recipe->lit.width);
        return NULL;
    }
    *bands = (Bands){.views = recipe->views.count, .columns = recipe->columns};
    g_autoptr(GArray) rows = choose_rows(&reader, findings);
    bands->values = floats_try_new(bands->count * bands->views * bands->columns);
    const gboolean ok = (bands->values || tomo_fail(error, BF_ERROR_MEMORY, "there is no host memory for %ld sinograms",
                                                    bands->count)) &&
                        read_references(session, &reader, rows, error) && read_views(session, &reader, rows, error);
    g_free(reader.dark);
    /* Attenuation may come in any unit. */
    for (gint64 i = 0; is_attenuation && i < recipe->views.count * BLOCKS; i++)
        looks[i / BLOCKS].transmission[i % BLOCKS] =
            expf(-looks[i / BLOCKS].transmission[i % BLOCKS] / fmaxf((float)findings->white / 2, 1));
    return ok ? g_steal_pointer(&looks) : NULL;
}
