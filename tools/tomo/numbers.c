#include "numbers.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

float *floats_try_new(gsize count)
{
    void *floats;

    if (count < HUGE_PAGE / sizeof(float) || count > G_MAXSIZE / sizeof(float))
        return g_try_new(float, count);
    if (posix_memalign(&floats, HUGE_PAGE, sizeof(float) * count) != 0)
        return NULL;
    madvise(floats, sizeof(float) * count, MADV_HUGEPAGE);
    return floats;
}

double *zeros_try_new(gsize count)
{
    double *zeros = g_try_new0(double, count);

    /* A large block comes as untouched pages, so the threads that use it share the work of clearing it. */
    if (zeros && sizeof(double) * count >= 2L * HUGE_PAGE) {
        char *first = (char *)zeros + (HUGE_PAGE - (gsize)zeros % HUGE_PAGE);
        madvise(first, (char *)(zeros + count) - first, MADV_HUGEPAGE);
    }
    return zeros;
}

GArray *numbers_pick(const GArray *values, const GArray *indices)
{
    if (!values || !indices)
        return values || indices ? g_array_copy((GArray *)(values ? values : indices)) : NULL;
    GArray *picked = numbers_new();
    for (guint i = 0; i < indices->len; i++)
        numbers_add(picked, NUMBER_AT(values, (guint)NUMBER_AT(indices, i)));
    return picked;
}

double ranked(double *values, gint64 count, gint64 rank)
{
    guint32 chance = 1;

    for (gint64 low = 0, high = count - 1; low < high;) {
        /* With a pivot from any fixed place, some smooth curves would take quadratic time. */
        chance = 1664525 * chance + 1013904223;
        const gint64 place = low + (gint64)(0x1p-32 * chance * (double)(high - low + 1));
        const double pivot = values[place];
        gint64 end = low;
        values[place] = values[high];
        for (gint64 i = low; i < high; i++) {
            const double value = values[i];
            values[i] = values[end];
            values[end] = value;
            /* Equal values go to either side in turn, or a level row would take quadratic time. */
            end += (value < pivot) | ((value == pivot) & i);
        }
        values[high] = values[end];
        values[end] = pivot;
        low = end <= rank ? end + 1 : low;
        high = end >= rank ? end - 1 : high;
    }
    return values[rank];
}

double quantile(const double *values, gint64 count, double share)
{
    g_autofree double *kept = g_new(double, count + 1);
    gint64 finite = 0;

    for (gint64 i = 0; i < count; i++)
        if (isfinite(values[i]))
            kept[finite++] = values[i];
    return finite ? ranked(kept, finite, lround(share * (double)(finite - 1))) : NAN;
}

char *numbers_text(const GArray *indices)
{
    GString *text = g_string_new(NULL);

    for (guint first = 0, end; first < indices->len; first = end) {
        if (text->len > 120) {
            g_string_append(text, ",...");
            break;
        }
        for (end = first + 1; end < indices->len && NUMBER_AT(indices, end) == NUMBER_AT(indices, end - 1) + 1;)
            end++;
        g_string_append_printf(text, "%s%.0f", first ? "," : "", NUMBER_AT(indices, first));
        if (end > first + 1)
            g_string_append_printf(text, ":%.0f", NUMBER_AT(indices, end - 1) + 1);
    }
    return g_string_free(text, FALSE);
}
