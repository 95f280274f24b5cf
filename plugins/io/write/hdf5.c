/* HDF5. libhdf5 is serial and a kill spoils a file that it has open, so the images collect as raw
 * samples, and become a dataset in order when all are there. */
#include "io/files.h"
#include "common/hdf5-lock.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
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

static herr_t stop_at_first(hid_t object G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                            const H5A_info_t *info G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return 1;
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
        H5G_info_t group = {0};
        if (!**name)
            continue;
        target.alone &= H5Gget_info(object, &group) >= 0 && group.nlinks == 1 &&
                        H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_first, NULL) == 0;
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

/* Shares start while others finish, and may have datasets for one file. Closing the result unlocks. */
static int lock_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    flock(descriptor, LOCK_EX);
    return descriptor;
}

static void check_target(BfTask *task, const char *path, const char *dataset)
{
    const int lock = lock_folder_of(path);
    examine(task, path, dataset);
    close(lock);
}

static void put_attribute(BfTask *task, const char *path, hid_t dataset, const char *name, float value)
{
    const hid_t scalar = H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(dataset, name, H5T_NATIVE_FLOAT, scalar, H5P_DEFAULT, H5P_DEFAULT);

    checked(task, path, H5Awrite(attribute, H5T_NATIVE_FLOAT, &value));
    H5Aclose(attribute);
    H5Sclose(scalar);
}

/* It has no name yet, and no times, so that the same images give the same bytes. */
static hid_t create_dataset(BfTask *task, hid_t to, const OutputFile *file, const ImageFormat *format)
{
    const hid_t type = format->bits == 8 ? H5T_NATIVE_UINT8 : format->bits == 16 ? H5T_NATIVE_UINT16 : H5T_NATIVE_FLOAT;
    const hid_t space = H5Screate_simple(3, (hsize_t[]){file->images, format->height, format->width},
                                         (hsize_t[]){H5S_UNLIMITED, format->height, format->width});
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_obj_track_times(creation, FALSE);
    checked(task, file->path, H5Pset_chunk(creation, 3, (hsize_t[]){1, format->height, format->width}));
    const hid_t dataset = checked(task, file->path, H5Dcreate_anon(to, type, space, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    if (format->has_range) {
        put_attribute(task, file->path, dataset, "minimum", format->minimum);
        put_attribute(task, file->path, dataset, "maximum", format->maximum);
    }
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
    const gint64 bytes = HEADERS + file->images * (image_bytes(format) + CHUNK_INDEX);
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
    const int lock = lock_folder_of(file->path);
    const Target target = examine(task, file->path, file->dataset);

    g_unlink(fresh);
    check_room(task, file, format, !target.alone);
    hdf5_lock();
    if (!bf_failed(task)) {
        const hid_t to = checked(task, file->path,
                                 target.alone ? H5Fcreate(fresh, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                                              : H5Fopen(file->path, H5F_ACC_RDWR, H5P_DEFAULT));
        fill(task, to, file, format, target.exists && !target.alone);
        checked(task, file->path, H5Fclose(to));
    }
    hdf5_unlock();
    const int code = bf_failed(task) ? ECANCELED : target.alone ? output_rename(task, fresh, file->path) : 0;
    g_unlink(fresh);
    close(lock);
    return code;
}

/* Three planes are three images here, not colours. */
static void describe(BfTask *task G_GNUC_UNUSED, ImageFormat *format)
{
    format->channels = 1;
}

WRITER(hdf5, .endings = (const char *const[]){".h5", ".hdf5", ".nxs", NULL}, .has_datasets = TRUE, .copies = 2,
       .describe = describe, .check = check_target, FLAT_FILE, .commit = commit);
