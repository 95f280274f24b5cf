/* A dataset in an HDF5 file. */
#include "hdf5-file.h"
#include "hdf5-labels.h"
#include "output.h"

#include <errno.h>
#include <glib/gstdio.h>

static void check(BfTask *task, const char *path, const char *dataset)
{
    hdf5_look(task, path, dataset);
}

static double room(const Writing *writing)
{
    const OutputFile *file = writing->file;
    return file->front > 0 && hdf5_look(writing->task, file->path, file->dataset).alone ? 1 : 2;
}

static void place(const ImageFormat *format, OutputFile *file)
{
    /* Release 1.0.0 left samples with no room before them, under the plain name. */
    if (g_file_test(file->temporary, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *plain = file->temporary;
    file->temporary = g_strconcat(plain, ".h5", NULL);
    /* A stream of unknown length gets as much room as is small beside its images. */
    file->front = hdf5_front(file->planned ? file->planned : image_bytes(format) / 256);
}

static int replace(const Writing *writing, Target target)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    g_autofree char *fresh = g_strconcat(file->temporary, "-new", NULL);
    int code;

    g_unlink(fresh);
    if (!target.alone) {
        hdf5_copy_samples(writing, file->path, target);
        code = bf_failed(task) ? ECANCELED : output_sync(task, file->path);
    } else if (hdf5_make_headers(writing, fresh)) {
        code = hdf5_put_headers(writing, fresh);
        code = code ? code : flat_commit(writing);
    } else {
        hdf5_copy_samples(writing, fresh, target);
        code = bf_failed(task) ? ECANCELED : output_rename(task, fresh, file);
    }
    g_unlink(fresh);
    return code;
}

static int commit(const Writing *writing)
{
    return hdf5_change(writing, replace);
}

static gint64 count_old(const Writing *writing, gint64 bytes G_GNUC_UNUSED)
{
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    hsize_t size[3] = {0};

    if (!hdf5_examine(writing->task, file->path, file->dataset).exists)
        return 0;
    hdf5_lock();
    const hid_t from = H5Fopen(file->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(from, file->dataset, H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    const gboolean alike = H5Sget_simple_extent_ndims(space) == 3 &&
                           H5Sget_simple_extent_dims(space, size, NULL) == 3 && (gint64)size[1] == format->height &&
                           (gint64)size[2] == format->width && H5Tequal(type, hdf5_sample_type(format)) > 0 &&
                           has_labels(dataset, format);
    H5Tclose(type);
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(from);
    hdf5_unlock();
    return alike ? (gint64)size[0] : -1;
}

static int copy_old(const Writing *writing, gint64 images)
{
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    const hsize_t count[] = {1, format->height, format->width};
    const gint64 bytes = image_bytes(format);
    g_autofree void *image = g_try_malloc(bytes);
    int code = image ? 0 : ENOMEM;

    hdf5_lock();
    const hid_t from = H5Fopen(file->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(from, file->dataset, H5P_DEFAULT);
    const hid_t there = H5Dget_space(dataset), here = H5Screate_simple(3, count, NULL);
    for (gint64 i = 0; i < images && code == 0; i++) {
        H5Sselect_hyperslab(there, H5S_SELECT_SET, (hsize_t[]){i, 0, 0}, NULL, count, NULL);
        hdf5_checked(writing->task, file->path,
                     H5Dread(dataset, hdf5_sample_type(format), here, there, H5P_DEFAULT, image));
        code = bf_failed(writing->task) ? ECANCELED : flat_put(writing, (Extent){i * bytes, bytes}, image);
    }
    H5Sclose(here);
    H5Sclose(there);
    H5Dclose(dataset);
    H5Fclose(from);
    hdf5_unlock();
    return code;
}

WRITER(hdf5, .endings = hdf5_endings, .has_datasets = TRUE, .describe = hdf5_describe, .check = check, .room = room,
       .takes_turns = TRUE, .place = place, FLAT_FILE, .commit = commit, .count_old = count_old, .copy_old = copy_old);
