/* Means of the views in ranges of angles, which show the sample through the noise. */
#pragma once

#include "bands.h"

enum { SECTORS = 24 };

/* The places [first, end) of a sector's views among those sorted by angle. No sector is empty. */
static inline gint64 sector_first(gint64 views, gint64 sector)
{
    return views * sector / SECTORS;
}

static inline gint64 sector_end(gint64 views, gint64 sector)
{
    return MAX(sector_first(views, sector + 1), sector_first(views, sector) + 1);
}

/* The caller's, as [band][sector][column]. */
double *sector_means(const Recipe *recipe, const Bands *bands);
