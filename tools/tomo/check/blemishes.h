/* Whether a scan has rings or zingers that are worth removing. docs/rings.md has the method. */
#pragma once

#include "bands.h"

/* Heights are in attenuation. */
typedef struct {
    gint64 count;        /* that stand out by themselves */
    double height;       /* of the highest of those; 0 if there is none */
    double faint_height; /* the usual height of a column over its neighbours */
    double faint_ratio;  /* that over what the noise of the views and flats explains */
} Stripes;

typedef struct {
    gboolean rings_needed, zingers_needed;
    Stripes stripes; /* the count of all bands, and the worst band's other figures */
    gint64 zingers;  /* bright spots in the bands */
} Blemishes;

/* The figures alone. The recipe must have its axis. Any thread may call it. */
Blemishes search_blemishes(const Recipe *recipe, const Bands *bands);
/* Adds what is needed. All processes get the same figures. */
Blemishes judge_blemishes(Session *session, Blemishes own);
