/* Whether a scan has rings or zingers that are worth removing. docs/rings.md has the method. */
#pragma once

#include "bands.h"

typedef struct {
    gboolean rings_needed, zingers_needed;
    gint64 stripes;       /* that stand out by themselves, in all bands */
    double stripe_height; /* of the highest of those, in attenuation; 0 if there is none */
    double faint_height;  /* the usual height of a column over its neighbours, in the worst band */
    double faint_ratio;   /* that over what the noise of the views and flats explains */
    gint64 zingers;       /* bright spots in the bands */
    double zinger_rate;   /* those for each pixel of a projection */
} Blemishes;

/* The recipe must have its axis. All processes get the same figures. */
gboolean find_blemishes(Session *session, const Recipe *recipe, const Bands *bands, Blemishes *found, GError **error);
