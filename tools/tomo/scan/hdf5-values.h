/* Small things out of HDF5 files. Whatever is absent, dead or of another kind gives nothing. */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* Whether there is such a link, even one that leads nowhere. */
gboolean hdf5_has(hid_t file, const char *name);
/* The full names of a group's links. */
GPtrArray *hdf5_members(hid_t file, const char *group);
/* The length of the first axis of a dataset with `rank` axes, or -1. */
gint64 hdf5_length(hid_t file, const char *name, int rank);
/* A dataset's numbers as doubles, or NULL. */
GArray *hdf5_numbers(hid_t file, const char *name);
/* A dataset's string, or NULL. */
char *hdf5_text(hid_t file, const char *name);
/* A dataset's unit in lower case, or NULL. */
char *hdf5_unit(hid_t file, const char *name);

typedef enum { LENGTH, ENERGY } Dimension;

/* The first of the datasets in `group` that has a positive value and a known unit, in metres or keV; else 0. */
double hdf5_quantity(hid_t file, const char *group, const char *const *names, Dimension dimension);
