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
/* A shell pattern that matches just the text. */
char *escape_pattern(const char *text);
gboolean is_image_file(const char *name);
gboolean is_scan_file(const char *name);
/* The set of the names that are another's with something added, as "a_07 (1).tif" and "Copy of a_07.tif" are. */
GHashTable *find_copies(const GPtrArray *names);
