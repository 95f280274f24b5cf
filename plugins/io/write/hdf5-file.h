/* What the two HDF5 writers share. libhdf5 is serial and a kill spoils a file that it has open, so it never gets
 * the samples: they collect in a flat file, and its headers are put around them at the end. */
#pragma once

#include "common/hdf5-lock.h"
#include "writer.h"

/* hdf5-target.c: the file that is there already. */

typedef struct {
    gboolean exists; /* the dataset */
    gboolean alone;  /* the file has nothing else */
    int data_folder; /* the number of the folder that holds its images, if it was split; else 0 */
} Target;

/* Passes a result of libhdf5 through, and fails the task if it is an error. */
hid_t hdf5_checked(BfTask *task, const char *path, hid_t result);
/* A missing or empty file counts as one that may simply be replaced. */
Target hdf5_examine(BfTask *task, const char *path, const char *dataset);
/* The same, while other processes may be changing it. */
Target hdf5_look(BfTask *task, const char *path, const char *dataset);
/* Calls `change` while no other process looks at the file. If that succeeds, the old dataset's folder goes. */
int hdf5_change(const Writing *writing, int (*change)(const Writing *writing, Target target));
/* FILE.data, then FILE.data-2 and so on. */
char *hdf5_data_folder(const char *path, int number);
void hdf5_describe(BfTask *task, ImageFormat *format);

extern const char *const hdf5_endings[];

/* hdf5-layout.c: the new dataset. */

hid_t hdf5_sample_type(const ImageFormat *format);
/* With hdf5_lock(): a new file whose headers take blocks of `front` bytes, or of the usual size for 0. */
hid_t hdf5_create(const Writing *writing, const char *path, gint64 front);
/* Where the samples must begin for the headers of so many images to fit before them. */
gint64 hdf5_front(gint64 images);
/* libhdf5 cannot close a file that has failed to grow. So this fails the task unless a file may have `size`
 * bytes besides its headers, and the disk has room for these and `more`. */
void hdf5_require_room(const Writing *writing, gint64 size, gint64 more);
/* With hdf5_lock(): gives a dataset its labels and name, and closes it. */
void hdf5_add_dataset(const Writing *writing, hid_t file, hid_t dataset, Target target);
/* Makes a file of headers alone, with a gap for the samples. FALSE if libhdf5 has put the gap elsewhere. */
gboolean hdf5_make_headers(const Writing *writing, const char *path);
/* Copies those around the samples of the temporary file. Returns 0 or an errno. */
int hdf5_put_headers(const Writing *writing, const char *path);
/* The slow way: copies the samples into the file at `path`, which is made anew if the target is alone. */
void hdf5_copy_samples(const Writing *writing, const char *path, Target target);
