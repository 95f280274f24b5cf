/* Lists of numbers, as graphs take them, and their statistics. */
#pragma once

#include <glib.h>
#include <math.h>

/* A GArray of doubles. */
#define NUMBER_AT(numbers, index) g_array_index(numbers, double, index)

static inline GArray *numbers_new(void)
{
    return g_array_new(FALSE, TRUE, sizeof(double));
}

static inline void numbers_add(GArray *numbers, double number)
{
    g_array_append_val(numbers, number);
}

static inline double dot(const double *a, const double *b, gint64 count)
{
    double sum = 0;

    for (gint64 i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Of `count` values that lie `step` apart. */
static inline double mean_of(const float *values, gint64 step, gint64 count)
{
    double sum = 0;

    for (gint64 i = 0; i < count; i++)
        sum += values[i * step];
    return sum / (double)count;
}

/* The caller's list of at most `most` of `count` indices from `first` on, evenly spread. */
static inline GArray *spread_indices(gint64 first, gint64 count, gint64 most)
{
    const gint64 taken = MIN(count, most);
    GArray *indices = numbers_new();

    for (gint64 i = 0; i < taken; i++) {
        const gint64 index = first + count * (2 * i + 1) / (2 * taken);
        numbers_add(indices, (double)index);
    }
    return indices;
}

/* Unfilled floats for g_free(), or NULL. Many megabytes come in huge pages, which are quicker to fill and to free. */
float *floats_try_new(gsize count);
/* The same for doubles that are 0. */
double *zeros_try_new(gsize count);

/* The values at those indices; NULL stands for 0, 1, 2... in either. NULL if both are. */
GArray *numbers_pick(const GArray *values, const GArray *indices);
/* The value that has this rank; the others are reordered. */
double ranked(double *values, gint64 count, gint64 rank);
/* The value below which that share of the finite ones lies; NAN if there are none. */
double quantile(const double *values, gint64 count, double share);

static inline double numbers_quantile(const GArray *numbers, double share)
{
    return quantile((const double *)numbers->data, numbers->len, share);
}

/* Rising indices as the options take them, such as "3,10:20". Long lists end in "...". */
char *numbers_text(const GArray *indices);
