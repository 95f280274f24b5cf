/* The series of images in a folder, and what their names say they are. */
#pragma once

#include <glib.h>

typedef enum {
    UNNAMED,
    NAMED_PROJECTIONS,
    NAMED_FLATS,
    NAMED_FLATS_AFTER,
    NAMED_DARKS,
    NAMED_DARKS_AFTER,
    NAMED_RESULTS
} Kind;

typedef struct {
    char *path; /* a folder, file or pattern for `read` */
    Kind kind;
} Series;

/* The series in the folder and in its subfolders. */
GArray *series_find(const char *folder);

/* The names in a folder, in order and without hidden ones. */
GPtrArray *folder_names(const char *folder);
/* Whether the name ends in one of `endings`, in any case. */
gboolean name_ends_in(const char *name, const char *const *endings);
