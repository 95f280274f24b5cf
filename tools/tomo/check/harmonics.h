/* Fourier series in the angle, at any angles. What a sample gives along a smooth curve across the detector is one, of a
 * limited order. */
#pragma once

#include "recipe/recipe.h"

/* The orders that a series has. */
typedef enum { EVEN, ODD, EITHER, PARITIES } Parity;

/* Up to that order. */
static inline int terms_of(Parity parity, int order)
{
    return parity == EITHER ? 2 * order + 1 : parity == ODD ? (order + 1) / 2 * 2 : order / 2 * 2 + 1;
}

/* The caller's terms, by rising order. They are orthonormal over the views; a zero vector adds nothing. */
double *make_series(const Views *views, Parity parity, int terms);
/* Leaves in `values` what the first terms do not explain. */
void remove_series(const double *series, int terms, gint64 views, double *values);
