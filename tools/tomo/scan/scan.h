/* What the files say: a scan's frames, their angles and its geometry. */
#pragma once

#include "chain.h"
#include "options.h"

/* The frames of one role. */
typedef struct {
    char *path;         /* for `read` */
    char *ranges;       /* its `image-ranges`, if only some images there are these frames */
    const char *filter; /* an application's source, in place of a path */
    gint64 width, height;
    gint64 count; /* 0 if the scan has none */
    BfSample sample;
} Frames;

typedef struct {
    Frames frames[ROLES];
    gint64 columns, rows, views;
    GArray *angles;                      /* degrees, for each view */
    char *angles_origin;                 /* NULL if they are even steps by the options */
    double energy, distance, pixel_size; /* keV, and metres from the sample to the detector; 0 if unknown */
} Scan;

/* Reads headers, but no frames. Clear the scan even if it fails. */
gboolean scan_find(Session *session, const Options *options, Scan *scan, GError **error);
void scan_clear(Scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* Begins a new chain with the frames. `indices` and `rows` are doubles that choose among them, or NULL. Only
 * files can give some rows. */
BfNode *chain_read(Chain *chain, const Frames *frames, const char *name, const GArray *indices, const GArray *rows);

/* PROJECTIONS, or SINOGRAMS if it is given as those. */
static inline Role scan_main_role(const Scan *scan)
{
    return scan->frames[SINOGRAMS].count ? SINOGRAMS : PROJECTIONS;
}
