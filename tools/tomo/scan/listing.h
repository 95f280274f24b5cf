/* What one folder or HDF5 file holds, as far as the search for scans cares. */
#pragma once

#include "series.h"

#include <sys/stat.h>

/* Of several series of images, or of the subfolders that hold some. */
typedef struct {
    gint64 frames[NAMED_RESULTS]; /* by kind */
    gint64 series, most, second;  /* how many there are, and the frames of the two longest */
} Tally;

void tally_add(Tally *tally, Kind kind, gint64 frames);

typedef struct {
    struct stat seen;
    gint64 since;     /* monotonic time at which it was first seen like that */
    gboolean is_firm; /* it holds for as long as `seen` does */

    GPtrArray *folders, *files; /* a folder's subfolders and HDF5 files; NULL if it cannot be listed */
    Tally images;
    gboolean has_angles;

    GPtrArray *entries; /* a file's, as scan_file_entries() has them; NULL until it is opened */
} Listing;

/* Takes over the `old` one, which may be NULL, and returns it if it still holds. A file is opened once it has not
 * changed for `settle` microseconds. */
Listing *listing_renew(Listing *old, const char *path, const struct stat *now, gint64 settle);
void listing_free(Listing *listing);
