/* What a look at the data shows. */
#pragma once

#include "axis.h"

typedef struct {
    Bands bands;
    AxisFinding axis;
} Findings;

static inline void findings_clear(Findings *findings)
{
    g_free(findings->bands.values);
    g_free(findings->axis.curve);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)
