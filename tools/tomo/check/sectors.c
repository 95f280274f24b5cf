#include "sectors.h"

double *sector_means(const Recipe *recipe, const Bands *bands)
{
    g_autofree SortedView *views = views_sorted(&recipe->views);
    double *means = g_new0(double, bands->count *SECTORS * bands->columns);

    for (gint64 line = 0; line < bands->count * SECTORS; line++) {
        const gint64 first = sector_first(bands->views, line % SECTORS), end = sector_end(bands->views, line % SECTORS);
        const float *sinogram = bands->values + line / SECTORS * bands->views * bands->columns;
        double *mean = means + line * bands->columns;
        for (gint64 i = first; i < end; i++) {
            const float *row = sinogram + (gint64)views[i].index * bands->columns;
            for (gint64 x = 0; x < bands->columns; x++)
                mean[x] += row[x];
        }
        for (gint64 x = 0; x < bands->columns; x++)
            mean[x] /= (double)(end - first);
    }
    return means;
}
