/* A dataset with an image in each chunk, whose chunks are the samples of a flat file. */
#include "hdf5-file.h"
#include "hdf5-labels.h"
#include "io/files.h"
#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADERS = 16 << 10, CHUNK_INDEX = 128, PAGE = 4096 };

hid_t hdf5_sample_type(const ImageFormat *format)
{
    return format->bits == 8 ? H5T_NATIVE_UINT8 : format->bits == 16 ? H5T_NATIVE_UINT16 : H5T_NATIVE_FLOAT;
}

gint64 hdf5_front(gint64 images)
{
    return HEADERS + (images * CHUNK_INDEX + PAGE - 1) / PAGE * PAGE;
}

void hdf5_require_room(const Writing *writing, gint64 size, gint64 more)
{
    const OutputFile *file = writing->file;
    const char *text = writing->format->info->provenance;
    const gint64 headers = MAX(file->front, hdf5_front(file->images)) + HEADERS + (text ? (gint64)strlen(text) : 0);
    struct rlimit limit;

    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)(size + headers))
        output_ok(writing->task, file->path, EFBIG);
    output_check_room(writing->task, file->temporary, file->path, (double)(2 * headers + more));
}

/* It has no name yet, and no times, so that the same images give the same bytes. */
static hid_t create_dataset(const Writing *writing, hid_t file, gboolean leave_gap)
{
    const ImageFormat *format = writing->format;
    const hid_t space = H5Screate_simple(3, (hsize_t[]){writing->file->images, format->height, format->width},
                                         (hsize_t[]){H5S_UNLIMITED, format->height, format->width});
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);

    H5Pset_obj_track_times(creation, FALSE);
    if (leave_gap) {
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }
    hdf5_checked(writing->task, writing->file->path,
                 H5Pset_chunk(creation, 3, (hsize_t[]){1, format->height, format->width}));
    const hid_t dataset = hdf5_checked(writing->task, writing->file->path,
                                       H5Dcreate_anon(file, hdf5_sample_type(format), space, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

void hdf5_add_dataset(const Writing *writing, hid_t file, hid_t dataset, Target target)
{
    BfTask *task = writing->task;
    const char *path = writing->file->path, *name = writing->file->dataset;
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);

    H5Pset_create_intermediate_group(links, TRUE);
    hdf5_checked(task, path, label_dataset(dataset, writing->format));
    /* From here on nothing may stop between the old dataset's end and the new one's name. */
    if (!bf_failed(task)) {
        if (target.exists && !target.alone)
            hdf5_checked(task, path, H5Ldelete(file, name, H5P_DEFAULT));
        hdf5_checked(task, path, H5Olink(dataset, file, name, links, H5P_DEFAULT));
    }
    H5Pclose(links);
    H5Dclose(dataset);
    if (target.alone && !bf_failed(task))
        hdf5_checked(task, path, label_file(file, name, writing->format->info));
}

static gboolean lies_in_place(const Writing *writing, hid_t dataset, gint64 image)
{
    haddr_t offset = 0;

    return H5Dget_chunk_info_by_coord(dataset, (hsize_t[]){image, 0, 0}, &(unsigned){0}, &offset, &(hsize_t){0}) >= 0 &&
           (gint64)offset == writing->file->front + image * image_bytes(writing->format);
}

hid_t hdf5_create(const Writing *writing, const char *path, gint64 front)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    /* libhdf5 2 would take a later format, whose root group has the time in it. */
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110);
    /* The headers fill one block at the front, and the chunks follow it in their order. */
    if (front > 0) {
        H5Pset_meta_block_size(access, front);
        H5Pset_small_data_block_size(access, 0);
    }
    const hid_t file =
        hdf5_checked(writing->task, writing->file->path, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    return file;
}

gboolean hdf5_make_headers(const Writing *writing, const char *path)
{
    const OutputFile *file = writing->file;

    hdf5_require_room(writing, file->images * image_bytes(writing->format), 0);
    if (file->front == 0 || bf_failed(writing->task))
        return FALSE;
    hdf5_lock();
    const hid_t to = hdf5_create(writing, path, file->front);
    const hid_t dataset = create_dataset(writing, to, TRUE);
    const gboolean in_place = lies_in_place(writing, dataset, 0) && lies_in_place(writing, dataset, file->images - 1);
    hdf5_add_dataset(writing, to, dataset, (Target){.alone = TRUE});
    hdf5_checked(writing->task, file->path, H5Fclose(to));
    hdf5_unlock();
    return in_place && !bf_failed(writing->task);
}

int hdf5_put_headers(const Writing *writing, const char *path)
{
    const OutputFile *file = writing->file;
    const gint64 samples = file->images * image_bytes(writing->format), end = file->front + samples;
    struct stat whole;

    if (stat(path, &whole) != 0 || truncate(file->temporary, whole.st_size) != 0)
        return errno;
    const int code = flat_copy(writing, (Extent){-file->front, file->front}, path, 0);
    return code ? code : flat_copy(writing, (Extent){samples, whole.st_size - end}, path, end);
}

void hdf5_copy_samples(const Writing *writing, const char *path, Target target)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    const gint64 bytes = image_bytes(writing->format), all = file->images * bytes;
    g_autofree void *image = g_try_malloc(bytes);
    struct stat old = {0};

    if (!target.alone)
        stat(path, &old);
    hdf5_require_room(writing, old.st_size + all, all);
    if (!output_ok(task, file->path, image ? 0 : ENOMEM) || bf_failed(task))
        return;
    if (!target.alone)
        output_disown(path);
    hdf5_lock();
    const hid_t to = target.alone ? hdf5_create(writing, path, 0)
                                  : hdf5_checked(task, file->path, H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT));
    const hid_t dataset = create_dataset(writing, to, FALSE);
    for (gint64 i = 0; i < file->images && !bf_failed(task); i++) {
        const int code = read_all(file->descriptor, image, bytes, file->front + i * bytes);
        if (output_ok(task, file->path, code < 0 ? ENODATA : code))
            hdf5_checked(task, file->path, H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){i, 0, 0}, bytes, image));
    }
    hdf5_add_dataset(writing, to, dataset, target);
    hdf5_checked(task, file->path, H5Fclose(to));
    hdf5_unlock();
}
