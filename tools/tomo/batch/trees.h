/* Where a batch's scans and their results lie. */
#pragma once

#include "scan/discover.h"
#include "tomo.h"

typedef struct {
    BfTomo *model;
    GPtrArray *roots; /* absolute */
    char *base;       /* the folder that the output's mirrors */
    char *output;
    gboolean overwrite;
    Finder finder;
} Trees;

/* Refuses all that is wrong whatever the scans. Clear them even if it fails. */
gboolean trees_init(Trees *trees, BfTomo *model, const char *const *folders, GError **error);
void trees_clear(Trees *trees);

/* The Sightings, and in `names` the folder of each below the output's, in natural order. */
GPtrArray *trees_walk(Trees *trees, GPtrArray **names);
/* The model's options, for that scan and folder. */
BfTomo *trees_tomo_for(const Trees *trees, const Sighting *sighting, const char *folder, BfResources *resources);
