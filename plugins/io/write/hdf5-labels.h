/* What an HDF5 output says about its samples. All of it needs hdf5_lock(); a negative result is an error. */
#pragma once

#include "common/hdf5-lock.h"
#include "writer.h"

/* The grey range, the voxel size, the unit and the provenance, as far as they are known. */
herr_t label_dataset(hid_t dataset, const ImageFormat *format);
/* Whether it has just the range and voxel size that label_dataset() would give it. */
gboolean has_labels(hid_t dataset, const ImageFormat *format);

/* Of a new file: if the stream is labelled, tells NeXus readers what to show. */
herr_t label_file(hid_t file, const char *dataset, const BfStreamInfo *info);
/* Whether the group has one member and no attribute, besides what label_file() adds. */
gboolean has_one_member(hid_t group);

/* Marks a virtual dataset whose source files are its own, and go when it is replaced. */
herr_t label_split(hid_t dataset, gint64 files);
gboolean is_split(hid_t dataset);
