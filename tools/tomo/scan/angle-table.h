/* Text with angles in any arrangement, brought to one value a line. */
#pragma once

#include <beamflow.h>

/* Takes off what spreadsheets and word processors put around a number. */
char *bare_number(GString *line);
/* A first value that is mistyped or missing must not pass for one. */
gboolean is_header(const char *text);

/* In a log, keeps only the column that its header names as the angles, and only the rows of projections. */
gboolean narrow_table(char **lines, GError **error);
/* If all values stand on one line, as a list in brackets may, gives each a line of its own. */
void spread_row(char ***lines);
