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

Binned bin_bands(const Bands *bands, gint64 bin)
{
    const gint64 columns = bands->columns / bin;
    Bands kept = {.views = bands->views, .columns = columns, .thickness = bands->thickness};
    double quality[MOST_BANDS], best = 0;
    float *out = kept.values = g_new(float, bands->count * bands->views * columns);

    for (gint64 band = 0; band < bands->count; band++) {
        quality[band] = quality_of(bands, band);
        best = MAX(best, quality[band]);
    }
    for (gint64 band = 0; band < bands->count; band++) {
        if (quality[band] < 0.1 * best)
            continue;
        kept.rows[kept.count++] = bands->rows[band];
        for (gint64 view = 0; view < bands->views; view++) {
            const float *in = bands->values + (band * bands->views + view) * bands->columns;
            for (gint64 x = 0; x < columns; x++) {
                float sum = 0;
                for (gint64 i = 0; i < bin; i++)
                    sum += *in++;
                *out++ = sum / (float)bin;
            }
        }
    }
    return (Binned){kept, bin};
}

double *sector_means(const Recipe *recipe, const Bands *bands, gint64 band)
{
    g_autofree SortedView *views = views_sorted(&recipe->views);
    double *means = g_new0(double, SECTORS * bands->columns);

    for (gint64 sector = 0; sector < SECTORS; sector++) {
        const gint64 first = bands->views * sector / SECTORS;
        const gint64 count = MAX(bands->views * (sector + 1) / SECTORS - first, 1);
        double *mean = means + sector * bands->columns;
        for (gint64 i = first; i < first + count; i++) {
            const float *row = bands->values + (band * bands->views + (gint64)views[i].index) * bands->columns;
            for (gint64 x = 0; x < bands->columns; x++)
                mean[x] += row[x];
        }
        for (gint64 x = 0; x < bands->columns; x++)
            mean[x] /= (double)count;
    }
    return means;
}
