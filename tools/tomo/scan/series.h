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
    guint files;
} Series;

/* The series in the folder and in its subfolders. */
GArray *series_find(const char *folder);
/* Just those that these names in the folder make. */
GArray *series_among(const char *folder, const GPtrArray *names);

/* Of a folder's name, or of a file's up to its counter. Among equal words the last counts. */
Kind kind_of(const char *name);
/* Whether the name is one such word and no more. */
gboolean is_role_word(const char *name);

/* The names in a folder, in order and without hidden ones. */
GPtrArray *folder_names(const char *folder);
/* A shell pattern that matches just the text. */
char *escape_pattern(const char *text);
gboolean is_image_file(const char *name);
gboolean is_scan_file(const char *name);
/* The set of the names that are another's with something added, as "a_07 (1).tif" and "Copy of a_07.tif" are. */
GHashTable *find_copies(const GPtrArray *names);
