/* What the files say: a scan's frames, their angles and its geometry. */
#pragma once

#include "chain.h"
#include "numbers.h"
#include "options.h"

/* The frames of one role. */
typedef struct {
    char *path;         /* for `read` */
    char *ranges;       /* its `image-ranges`, if only some images there are these frames */
    const char *filter; /* an application's source, in place of a path */
    gint64 width, height;
    gint64 count; /* 0 if the scan has none */
    BfSample sample;
    /* Numbers for each frame, or NULL. */
    GArray *indices;   /* among what `read` gives, if some files there are not of the scan */
    GArray *exposures; /* in seconds; a single one holds for all */
    GArray *places;    /* flats: the views that were taken before it, if there are sets between them */
    /* If there is a stack, graphs take the frames from there. It has those from `stack_first` on. */
    BfStack *stack;
    gint64 stack_first;
    char *stack_digest; /* of their files */
} Frames;

typedef struct {
    Frames frames[ROLES];
    gint64 columns, rows, views;
    GArray *angles;      /* degrees, for each view */
    char *angles_origin; /* NULL if they are even steps by the options */
    double dark_level;   /* in place of darks */

    /* In keV and metres; 0 if the files do not say. */
    double energy;
    double distance, source_distance; /* from the sample */
    double propagation_distance;      /* of a parallel beam that would give the same fringes */
    double detector_pixel, sample_pixel;
    gboolean flipped_across, flipped_down, half_acquisition;
} Scan;

/* Reads headers, but no frames. Clear the scan even if it fails. */
gboolean scan_find(Session *session, const Options *options, Scan *scan, GError **error);
void scan_clear(Scan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* Begins a new chain with the frames. `indices` and `rows` are numbers that choose among them, or NULL. */
BfNode *chain_read(Chain *chain, const Frames *frames, const char *name, const GArray *indices, const GArray *rows);

/* Fails unless chain_read() still gives what was found. Each run lists the files anew, and a camera may still write. */
gboolean frames_are_as_found(const Frames *frames, const GArray *indices, const GArray *rows, const BfFormat *now,
                             GError **error);

/* Reads the frames from `first` up to `end` into a stack. No others may be used after that. */
gboolean frames_stack(Session *session, Frames *frames, const char *name, gint64 first, gint64 end, GError **error);
/* A copy that borrows from the scan, and reads its files. */
Scan scan_without_stacks(const Scan *scan);

/* Whether the source itself can give just some rows. */
static inline gboolean frames_pick_rows(const Frames *frames)
{
    return !frames->filter && !frames->stack;
}

/* These read on the host alone, so they can go on while the driver starts. The visitor is called on many threads,
 * with a frame's place among those chosen, and its chosen rows. */
typedef void (*Visitor)(gint64 index, const float *values, void *data);
gboolean frames_visit(Session *session, const Frames *frames, const char *name, const GArray *indices,
                      const GArray *rows, Visitor visitor, void *data, GError **error);
/* The caller's, back to back. */
float *frames_load(Session *session, const Frames *frames, const char *name, const GArray *indices, const GArray *rows,
                   GError **error);

/* Gets a row at a time, which then stays in the cache. One thread has all rows of a frame, in their order. */
typedef void (*RowVisitor)(gint64 index, gint64 row, const float *values, void *data);

/* The frames go to one of the pile and the two visitors. */
typedef struct {
    const Frames *frames;
    const char *name;
    const GArray *indices, *rows;
    float *pile;
    Visitor visitor;
    RowVisitor row_visitor;
    void *data;
} Visit;

/* In one run, so that a few frames of each kind keep all cores busy. */
gboolean frames_visit_all(Session *session, const Visit *visits, int count, GError **error);

/* NAN if it is not known. */
static inline double frame_exposure(const Frames *frames, gint64 index)
{
    return frames->exposures ? NUMBER_AT(frames->exposures, MIN(index, frames->exposures->len - 1)) : NAN;
}

/* PROJECTIONS, or SINOGRAMS if it is given as those. */
static inline Role scan_main_role(const Scan *scan)
{
    return scan->frames[SINOGRAMS].count ? SINOGRAMS : PROJECTIONS;
}
