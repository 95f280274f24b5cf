/* Files of angles: one a line, all on one line or a column of a log; in degrees unless a header line says radians. */
#pragma once

#include <beamflow.h>

/* The angles in any bytes, as degrees; or NULL with an error that names the line. */
GArray *angles_parse(const char *bytes, gsize size, GError **error);
GArray *angles_load(const char *path, GError **error);

/* Whether so many views in so small a range can hardly be degrees. */
gboolean angles_look_like_radians(const GArray *angles);
void angles_to_degrees(GArray *radians);
