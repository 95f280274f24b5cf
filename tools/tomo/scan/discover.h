/* Finds the scans in trees of folders, by names and headers alone. */
#pragma once

#include <glib.h>

typedef struct {
    char *scan;        /* as the option of that name takes it */
    char *projections; /* its folder of those, if it shares the flats and darks of `scan` with others; else NULL */
    char *path;        /* the folder or file that stands for it */
    char *entry;       /* in a file with several scans; else NULL */
    gboolean is_file;
    GPtrArray *parts;   /* the folders and files whose changes are the scan's */
    gint64 still_since; /* monotonic time since which a file is known not to have changed; else 0 */
} Sighting;

void sighting_free(Sighting *sighting);

typedef struct {
    const char *avoid;  /* a folder that is not entered */
    const char *marker; /* if not NULL, the scans are the folders in which this path names something */
    gint64 settle;      /* microseconds for which an HDF5 file must be unchanged before it is opened */
    GPtrArray *passed;  /* the last walk's folders and files with frames, but of no scan */
    GPtrArray *unread;  /* and the folders that it could not list */
    GHashTable *known;  /* what it learnt, so that the next need not list an unchanged folder */
} Finder;

/* The Sightings, in natural order for each of the absolute `roots`. */
GPtrArray *finder_walk(Finder *finder, const GPtrArray *roots);
void finder_clear(Finder *finder);

/* Whether a file, FILE:/dataset, folder or pattern names anything. */
gboolean names_something(const char *path);
