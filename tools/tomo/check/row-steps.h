/* Steps of a row's correction that the check takes on the host, so that it need not wait for the driver. */
#pragma once

#include "recipe/recipe.h"

/* The least raw value that marks a pixel as masked. */
static inline float masked_from(const Recipe *recipe)
{
    return recipe->masked > 0 ? (float)recipe->masked : INFINITY;
}

/* A sum, because a choice of the value itself keeps some loops from becoming vector loops. */
static inline float unmasked(float value, float top)
{
    return value + (value < top ? 0 : NAN);
}

/* Makes NAN the pixels of a row of a flat, less its dark, that check-flats takes for dead. */
void mark_dead(float *beam, gint64 width);

/* From transmission to attenuation. What has no logarithm becomes NAN. */
void take_logarithms(float *values, gint64 count);

typedef struct {
    gint64 samples, widest;
} Gaps;

/* Interpolates what is not finite, and continues the ends. A row without any value is air. */
Gaps repair_row(float *row, gint64 width);
