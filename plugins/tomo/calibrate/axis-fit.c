/* Least squares that starts from medians and gives outliers Cauchy's weights. */
#include "axis.h"

#include <math.h>

enum { ROUNDS = 8 };

typedef struct {
    double value, weight;
} Weighted;

static int by_value(const void *a, const void *b)
{
    return (((const Weighted *)a)->value > ((const Weighted *)b)->value) -
           (((const Weighted *)a)->value < ((const Weighted *)b)->value);
}

static double weighted_median(Weighted *values, int count)
{
    double left = 0;
    int i = 0;

    qsort(values, count, sizeof *values, by_value);
    for (int j = 0; j < count; j++)
        left += values[j].weight / 2;
    for (; i < count - 1 && left > values[i].weight; i++)
        left -= values[i].weight;
    return values[i].value;
}

/* No sinogram is trusted to less than a twentieth of a column. */
static double error_of(const Point *point)
{
    return hypot(point->estimate.error, 0.05);
}

static double weight_of(const Point *point, double residual)
{
    return 1 / (pow(error_of(point), 2) + pow(residual / 3, 2));
}

Estimate fit_level(const Point *points, int count, double index, double slope)
{
    g_autofree Weighted *levels = g_new(Weighted, count);
    double weights = 0, misfit = 0;

    if (count == 0)
        return (Estimate){0};
    for (int i = 0; i < count; i++)
        levels[i] = (Weighted){points[i].estimate.column + slope * (index - points[i].index), 1 / error_of(&points[i])};
    double level = weighted_median(levels, count);
    for (int round = 0; round < ROUNDS; round++) {
        double pull = 0;
        weights = misfit = 0;
        for (int i = 0; i < count; i++) {
            const double residual = points[i].estimate.column + slope * (index - points[i].index) - level;
            const double weight = weight_of(&points[i], residual);
            pull += weight * residual;
            misfit += weight * residual * residual;
            weights += weight;
        }
        level += pull / weights;
    }
    /* The sinograms share part of their errors, so many count for no more than four. */
    return (Estimate){level, sqrt(MAX(misfit / MAX(count - 1, 1), 1) / weights * MAX(count / 4.0, 1))};
}

Estimate fit_slope(const Point *points, int count)
{
    g_autofree Weighted *slopes = g_new(Weighted, (gsize)count * count);
    double spread = 0, misfit = 0;
    int found = 0;

    if (count < 3)
        return (Estimate){0};
    for (const Point *a = points; a < points + count; a++)
        for (const Point *b = a + 1; b < points + count; b++)
            slopes[found++] = (Weighted){(b->estimate.column - a->estimate.column) / (b->index - a->index),
                                         (b->index - a->index) / hypot(error_of(a), error_of(b))};
    double slope = weighted_median(slopes, found);
    for (int round = 0; round < ROUNDS; round++) {
        const double level = fit_level(points, count, 0, slope).column;
        double weights = 0, first = 0, second = 0, pull = 0;
        misfit = 0;
        for (const Point *point = points; point < points + count; point++) {
            const double residual = point->estimate.column - level - slope * point->index;
            const double weight = weight_of(point, residual);
            weights += weight;
            first += weight * point->index;
            second += weight * point->index * point->index;
            pull += weight * residual * point->index;
            misfit += weight * residual * residual;
        }
        spread = second - first * first / weights;
        slope += pull / spread;
    }
    return (Estimate){slope, sqrt(MAX(misfit / (count - 2), 1) / spread)};
}
