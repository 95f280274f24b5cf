/* Smaller copies of the bands. */
#include "axis-parts.h"

enum { SAMPLED_VIEWS = 32, STRETCHES = 16 };

/* The variance between stretches of a row, over that between neighbours. Rows beside the sample have little of the
 * first, and rows outside the beam much of the second. */
static double quality_of(const Bands *bands, gint64 band)
{
    const gint64 length = bands->columns / STRETCHES;
    double signal = 0, noise = 0;

    for (gint64 i = 0; i < SAMPLED_VIEWS; i++) {
        const float *row = bands->values + (band * bands->views + bands->views * i / SAMPLED_VIEWS) * bands->columns;
        double sum = 0, squares = 0;
        for (gint64 stretch = 0; stretch < STRETCHES; stretch++) {
            double mean = 0;
            for (gint64 x = 0; x < length; x++)
                mean += row[stretch * length + x] / (double)length;
            sum += mean;
            squares += mean * mean;
        }
        signal += MAX(squares - sum * sum / STRETCHES, 0);
        for (gint64 x = 1; x < bands->columns; x++)
            noise += (row[x] - row[x - 1]) * (row[x] - row[x - 1]);
    }
    return noise > 0 ? signal / noise : 0;
}

typedef struct {
    const Bands *from, *to;
    gint64 bin, sources[MOST_BANDS];
} Binning;

static void bin_band(gint64 band, void *data)
{
    const Binning *binning = data;
    const Bands *from = binning->from, *to = binning->to;
    float *out = to->values + band * to->views * to->columns;

    for (gint64 view = 0; view < to->views; view++) {
        const float *in = from->values + (binning->sources[band] * from->views + view) * from->columns;
        for (gint64 x = 0; x < to->columns; x++) {
            float sum = 0;
            for (gint64 i = 0; i < binning->bin; i++)
                sum += *in++;
            *out++ = sum / (float)binning->bin;
        }
    }
}

Binned bin_bands(const Recipe *recipe, const Bands *bands, gint64 bin)
{
    Bands kept = {.views = bands->views, .columns = bands->columns / bin, .thickness = bands->thickness};
    Binning binning = {bands, &kept, bin, {0}};
    double quality[MOST_BANDS], best = 0;

    for (gint64 band = 0; band < bands->count; band++) {
        quality[band] = quality_of(bands, band);
        best = MAX(best, quality[band]);
    }
    for (gint64 band = 0; band < bands->count; band++) {
        if (quality[band] < 0.1 * best)
            continue;
        binning.sources[kept.count] = band;
        kept.rows[kept.count++] = bands->rows[band];
    }
    kept.values = g_new(float, kept.count *kept.views *kept.columns);
    run_at_once(kept.count, bin_band, &binning);
    return (Binned){kept, bin, sector_means(recipe, &kept)};
}

Binned middle_bands(const Binned *binned, gint64 most)
{
    Bands some = binned->bands;
    const gint64 first = MAX(some.count - most, 0) / 2;

    some.count = MIN(some.count, most);
    some.values += first * some.views * some.columns;
    memcpy(some.rows, binned->bands.rows + first, sizeof(double) * some.count);
    return (Binned){some, binned->bin, NULL};
}

Binned every_other_view(const Binned *binned, const Views *views, gint64 parity, double *angles)
{
    g_autofree SortedView *sorted = views_sorted(views);
    const Bands *all = &binned->bands;
    Bands some = *all;

    some.views = (all->views + 1 - parity) / 2;
    some.values = g_new(float, some.count *some.views *some.columns);
    for (gint64 line = 0; line < some.count * some.views; line++) {
        const SortedView *view = &sorted[line % some.views * 2 + parity];
        angles[line % some.views] = view->angle;
        memcpy(some.values + line * some.columns,
               all->values + (line / some.views * all->views + (gint64)view->index) * some.columns,
               sizeof(float) * some.columns);
    }
    return (Binned){some, binned->bin, NULL};
}
