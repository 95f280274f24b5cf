/* HDF5. libhdf5 is serial and a kill spoils a file that it has open, so the images collect as raw
 * samples, and become a dataset in order when all are there. */
#include "io/files.h"
#include "common/hdf5-lock.h"
#include "hdf5-labels.h"
#include "io/record/locks.h"
#include "output.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Passes a result of libhdf5 through, and fails the task if it is an error. */
static hid_t checked(BfTask *task, const char *path, hid_t result)
{
    if (result < 0) {
        g_autofree char *complaint = hdf5_complaint();
        bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s: %s", path, complaint);
    }
    return result;
}

typedef struct {
    gboolean exists; /* the dataset */
    gboolean alone;  /* the file has nothing else */
} Target;

static Target look_up(BfTask *task, hid_t file, const char *path, const char *dataset)
{
    g_auto(GStrv) names = g_strsplit(dataset, "/", -1);
    Target target = {TRUE, TRUE};
    hid_t object = H5Oopen(file, "/", H5P_DEFAULT);

    for (char **name = names; *name && target.exists; name++) {
        if (!**name)
            continue;
        target.alone &= has_one_member(object);
        target.exists = H5Lexists(object, *name, H5P_DEFAULT) > 0;
        if (!target.exists)
            break;
        const hid_t child = H5Oopen(object, *name, H5P_DEFAULT);
        H5Oclose(object);
        object = child;
        if (H5Iget_type(object) != (name[1] ? H5I_GROUP : H5I_DATASET))
            bf_fail(task, BF_ERROR_OUTPUT, "cannot write %s:%s: '%s' exists there and is no %s", path, dataset, *name,
                    name[1] ? "group" : "dataset");
    }
    H5Oclose(object);
    target.alone &= target.exists;
    return target;
}

/* A missing or empty file counts as one that may simply be replaced. */
static Target examine(BfTask *task, const char *path, const char *dataset)
{
    struct stat old;
    Target target = {FALSE, TRUE};

    if (stat(path, &old) != 0 || old.st_size == 0)
        return target;
    hdf5_lock();
    const hid_t file = checked(task, path, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    if (file >= 0) {
        target = look_up(task, file, path, dataset);
        H5Fclose(file);
    }
    hdf5_unlock();
    return target;
}

/* Shares start while others finish, and may have datasets for one file. */
static char *lock_path_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    return g_strdup_printf("%s/.%.200s.lock", folder, name);
}

static void check_target(BfTask *task, const char *path, const char *dataset)
{
    g_autofree char *lock_path = lock_path_of(path);
    int lock = -1;

    if (output_ok(task, path, lock_file(task, lock_path, WHOLE_FILE, FALSE, &lock)))
        examine(task, path, dataset);
    unlock_file(lock_path, &lock);
}

static hid_t sample_type(const ImageFormat *format)
{
    return format->bits == 8 ? H5T_NATIVE_UINT8 : format->bits == 16 ? H5T_NATIVE_UINT16 : H5T_NATIVE_FLOAT;
}

/* It has no name yet, and no times, so that the same images give the same bytes. */
static hid_t create_dataset(BfTask *task, hid_t to, const OutputFile *file, const ImageFormat *format)
{
    const hid_t space = H5Screate_simple(3, (hsize_t[]){file->images, format->height, format->width},
                                         (hsize_t[]){H5S_UNLIMITED, format->height, format->width});
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_obj_track_times(creation, FALSE);
    checked(task, file->path, H5Pset_chunk(creation, 3, (hsize_t[]){1, format->height, format->width}));
    const hid_t dataset =
        checked(task, file->path, H5Dcreate_anon(to, sample_type(format), space, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    checked(task, file->path, label_dataset(dataset, format));
    return dataset;
}

static void fill(BfTask *task, hid_t to, const OutputFile *file, const ImageFormat *format, gboolean replace)
{
    const gsize bytes = image_bytes(format);
    const hid_t dataset = create_dataset(task, to, file, format), links = H5Pcreate(H5P_LINK_CREATE);
    g_autofree void *image = g_try_malloc(bytes);

    output_ok(task, file->path, image ? 0 : ENOMEM);
    for (gint64 i = 0; i < file->images && !bf_failed(task); i++) {
        const int code = read_all(file->descriptor, image, bytes, i * (gint64)bytes);
        if (output_ok(task, file->path, code < 0 ? ENODATA : code))
            checked(task, file->path, H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){i, 0, 0}, bytes, image));
    }
    H5Pset_create_intermediate_group(links, TRUE);
    /* From here on nothing may stop between the old dataset's end and the new one's name. */
    if (!bf_failed(task)) {
        if (replace)
            checked(task, file->path, H5Ldelete(to, file->dataset, H5P_DEFAULT));
        checked(task, file->path, H5Olink(dataset, to, file->dataset, links, H5P_DEFAULT));
    }
    H5Pclose(links);
    H5Dclose(dataset);
}

/* libhdf5 cannot close a file that has failed to grow, so it must not come to that. */
static void check_room(BfTask *task, const OutputFile *file, const ImageFormat *format, gboolean adding)
{
    enum { HEADERS = 16 << 10, CHUNK_INDEX = 128 };
    const gint64 text = format->info->provenance ? (gint64)strlen(format->info->provenance) : 0;
    const gint64 bytes = HEADERS + text + file->images * (image_bytes(format) + CHUNK_INDEX);
    struct stat old = {0};
    struct rlimit limit;

    if (adding)
        stat(file->path, &old);
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)(old.st_size + bytes))
        output_ok(task, file->path, EFBIG);
    output_check_room(task, file->temporary, file->path, (double)bytes);
}

static int commit(const Writing *writing)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    g_autofree char *fresh = g_strconcat(file->temporary, "-new", NULL);
    g_autofree char *lock_path = lock_path_of(file->path);
    int lock = -1;

    if (!output_ok(task, file->path, lock_file(task, lock_path, WHOLE_FILE, FALSE, &lock)))
        return ECANCELED;
    const Target target = examine(task, file->path, file->dataset);

    g_unlink(fresh);
    check_room(task, file, format, !target.alone);
    hdf5_lock();
    if (!bf_failed(task)) {
        if (!target.alone)
            output_disown(file->path);
        const hid_t to = checked(task, file->path,
                                 target.alone ? H5Fcreate(fresh, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                                              : H5Fopen(file->path, H5F_ACC_RDWR, H5P_DEFAULT));
        fill(task, to, file, format, target.exists && !target.alone);
        if (target.alone && !bf_failed(task))
            checked(task, file->path, label_file(to, file->dataset, format->info));
        checked(task, file->path, H5Fclose(to));
    }
    hdf5_unlock();
    const int code = bf_failed(task) ? ECANCELED
                     : target.alone  ? output_rename(task, fresh, file)
                                     : output_sync(task, file->path);
    g_unlink(fresh);
    unlock_file(lock_path, &lock);
    return code;
}

static gint64 count_old(const Writing *writing, gint64 bytes G_GNUC_UNUSED)
{
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    hsize_t size[3] = {0};

    if (!examine(writing->task, file->path, file->dataset).exists)
        return 0;
    hdf5_lock();
    const hid_t from = H5Fopen(file->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(from, file->dataset, H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    const gboolean alike = H5Sget_simple_extent_ndims(space) == 3 &&
                           H5Sget_simple_extent_dims(space, size, NULL) == 3 && (gint64)size[1] == format->height &&
                           (gint64)size[2] == format->width && H5Tequal(type, sample_type(format)) > 0 &&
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
        checked(writing->task, file->path, H5Dread(dataset, sample_type(format), here, there, H5P_DEFAULT, image));
        code = bf_failed(writing->task) ? ECANCELED : flat_put(writing, (Extent){i * bytes, bytes}, image);
    }
    H5Sclose(here);
    H5Sclose(there);
    H5Dclose(dataset);
    H5Fclose(from);
    hdf5_unlock();
    return code;
}

/* Three planes are three images here, not colours. */
static void describe(BfTask *task G_GNUC_UNUSED, ImageFormat *format)
{
    format->channels = 1;
}

WRITER(hdf5, .endings = (const char *const[]){".h5", ".hdf5", ".nxs", NULL}, .has_datasets = TRUE, .copies = 2,
       .describe = describe, .check = check_target, FLAT_FILE, .commit = commit, .count_old = count_old,
       .copy_old = copy_old);
