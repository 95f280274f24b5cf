/* Tables with a row for each of many reconstructions: the index of a batch, and the report of a time series. */
#pragma once

#include "members.h"
#include "picture.h"
#include "recipe/recipe.h"

#define THUMBNAIL "thumbnail.png"

gboolean thumbnail_save(const Output *output, const Image *slice, GError **error);

/* The row of the folder `name`, a path below the table's own, in the state "waiting". */
JsonObject *row_new(const char *name, const char *scan);
void row_set_state(JsonObject *row, const char *state, const char *message);
/* Links to files in the row's folder. */
void row_set_files(JsonObject *row, const char *report, const char *thumbnail);
/* Fills in what a report.json says. */
void row_take_report(JsonObject *row, JsonObject *report);

/* The page, with `what` its rows are. One that `is_live` reloads itself. */
GString *overview_page(const char *title, const char *what, const GPtrArray *rows, gboolean is_live);

/* The report of a time series, from those in the folders `volumes`. While a share has yet to finish one, it writes
 * nothing. */
gboolean overview_write(const Options *options, const GPtrArray *volumes, double axis_uncertainty, GError **error);
gboolean overview_remove(const char *folder, GError **error);
