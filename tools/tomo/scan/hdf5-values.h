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
/* Its middle one, or NAN. */
double hdf5_number(hid_t file, const char *group, const char *member);
/* Whether the dataset was made, but nothing was ever stored in it. */
gboolean hdf5_is_unwritten(hid_t file, const char *name);
/* A dataset's string, or NULL. */
char *hdf5_text(hid_t file, const char *name);
/* A dataset's unit in lower case, or NULL. */
char *hdf5_unit(hid_t file, const char *name);

typedef enum { LENGTH, ENERGY, TIME } Dimension;

/* In metres, keV or seconds; 0 if it is not known. */
double hdf5_unit_size(const char *unit, Dimension dimension);
/* The first of the datasets in `group` that has a value other than 0 and a known unit, without its sign; else 0. */
double hdf5_quantity(hid_t file, const char *group, const char *const *names, Dimension dimension);
