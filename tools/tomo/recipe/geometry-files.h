/* The files of --shifts and --distortion. Errors name the file, and the line if there is one. */
#pragma once

#include "numbers.h"

/* Fills both lists, with a shift for each view. */
gboolean shifts_load(const char *path, gint64 views, GArray *across, GArray *down, GError **error);
/* The caller's text of such a file. */
char *shifts_text(const GArray *across, const GArray *down);

/* Discorpy's text or JSON. Sets the centre's column and row, and appends at least one factor. */
gboolean lens_load(const char *path, double centre[2], GArray *factors, GError **error);
