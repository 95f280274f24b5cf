/* A virtual dataset whose images lie in several HDF5 files, in a folder beside it. Threads write neighbouring
 * images at once, so each block of images is dealt out in turn to the files of that block. */
#include "hdf5-file.h"
#include "hdf5-labels.h"
#include "io/files.h"
#include "output.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

enum {
    IN_BLOCK = 16,    /* files */
    MOST_FILES = 256, /* libhdf5 keeps all of them open to read, and a process may usually open 1024 */
    LEAST_DEPTH = 4,
    OPEN_ENDED_DEPTH = 256,
};

static const char DATASET[] = "/data";

/* The images that a file has room for. */
static gint64 depth_of(const OutputFile *file)
{
    return file->planned ? MAX((file->planned - 1) / MOST_FILES + 1, LEAST_DEPTH) : OPEN_ENDED_DEPTH;
}

static gint64 count_files(const OutputFile *file)
{
    const gint64 block = IN_BLOCK * depth_of(file);
    return file->images / block * IN_BLOCK + MIN(file->images % block, IN_BLOCK);
}

/* One of the files: `count` images, IN_BLOCK apart. */
typedef struct {
    gint64 first, count;
} Source;

static Source source_at(const OutputFile *file, gint64 number)
{
    const gint64 depth = depth_of(file), first = number / IN_BLOCK * IN_BLOCK * depth + number % IN_BLOCK;
    return (Source){first, MIN((file->images - first - 1) / IN_BLOCK + 1, depth)};
}

static char *source_path(const char *folder, gint64 number)
{
    return g_strdup_printf("%s/%03ld.h5", folder, number);
}

static char *path_of_image(const OutputFile *file, const char *folder, gint64 image)
{
    return source_path(folder, image / (IN_BLOCK * depth_of(file)) * IN_BLOCK + image % IN_BLOCK);
}

static Extent extent_in_source(const Writing *writing, gint64 image)
{
    const gint64 bytes = image_bytes(writing->format);
    return (Extent){image / IN_BLOCK % depth_of(writing->file) * bytes, bytes};
}

static void place(const ImageFormat *format G_GNUC_UNUSED, OutputFile *file)
{
    file->front = hdf5_front(depth_of(file));
}

static void require_alone(BfTask *task, const char *path, Target target)
{
    if (!target.alone)
        bf_fail(task, BF_ERROR_OUTPUT,
                "cannot write %s: it holds other data, and a split dataset needs a file of its own", path);
}

static void check(BfTask *task, const char *path, const char *dataset)
{
    require_alone(task, path, hdf5_look(task, path, dataset));
}

static gboolean has_images(const Writing *writing, const char *folder, Extent extent)
{
    const gint64 bytes = image_bytes(writing->format);
    gboolean all = TRUE;

    for (gint64 image = extent.start / bytes; all && image < (extent.start + extent.bytes) / bytes; image++) {
        g_autofree char *path = path_of_image(writing->file, folder, image);
        all = flat_holds(path, writing->file->front, extent_in_source(writing, image));
    }
    return all;
}

static gboolean holds(const Writing *writing, Extent extent)
{
    return has_images(writing, writing->file->temporary, extent);
}

static gboolean is_whole(const Writing *writing)
{
    const OutputFile *file = writing->file;
    const int number = hdf5_examine(writing->task, file->path, file->dataset).data_folder;
    g_autofree char *folder = hdf5_data_folder(file->path, number);

    return number > 0 && has_images(writing, folder, (Extent){0, file->images * image_bytes(writing->format)});
}

static int open_folder(const Writing *writing)
{
    return g_mkdir_with_parents(writing->file->temporary, 0777) == 0 ? 0 : errno;
}

static int put(const Writing *writing, Extent extent, const void *samples)
{
    const OutputFile *file = writing->file;
    const gint64 bytes = image_bytes(writing->format);
    int code = 0;

    for (gint64 done = 0, now; done < extent.bytes && code == 0; done += now) {
        const gint64 image = (extent.start + done) / bytes, within = (extent.start + done) % bytes;
        g_autofree char *path = path_of_image(file, file->temporary, image);
        now = MIN(extent.bytes - done, bytes - within);
        code = write_into(path, (const char *)samples + done, now,
                          file->front + extent_in_source(writing, image).start + within,
                          within + now == bytes && bf_share(writing->task)->sync);
    }
    return code;
}

/* Calls `func` with one of the sources as a flat file. */
static int with_source(const Writing *writing, gint64 number, int (*func)(const Writing *source, const void *data),
                       const void *data)
{
    const OutputFile *file = writing->file;
    g_autofree char *path = source_path(file->temporary, number);
    OutputFile flat = {file->path,          (char *)DATASET, path, -1, .images = source_at(file, number).count,
                       .front = file->front};
    ImageFormat plain = *writing->format;
    const Writing source = {writing->task, writing->writer, &plain, &flat, NULL};

    /* Its images are not neighbours, so the voxel size would be wrong. */
    plain.info = &(BfStreamInfo){0};
    int code = flat_open(&source);
    code = code ? code : func(&source, data);
    const int closing = flat_close(&flat);
    return code ? code : closing ? closing : output_sync(writing->task, path);
}

typedef struct {
    const char *path;
    Extent extent;
} Taking;

static int take_samples(const Writing *source, const void *data)
{
    const Taking *taking = data;
    return flat_copy(source, taking->extent, taking->path, source->file->front + taking->extent.start);
}

static int adopt(const Writing *writing, Extent extent, const OutputFile *other)
{
    const OutputFile *file = writing->file;
    const gint64 bytes = image_bytes(writing->format), begin = extent.start / bytes,
                 stop = begin + extent.bytes / bytes;
    int code = 0;

    for (gint64 number = 0; number < count_files(file) && code == 0; number++) {
        const Source source = source_at(file, number);
        const gint64 first = CLAMP((begin - source.first + IN_BLOCK - 1) / IN_BLOCK, 0, source.count);
        const gint64 end = CLAMP((stop - source.first + IN_BLOCK - 1) / IN_BLOCK, 0, source.count);
        g_autofree char *from = source_path(other->temporary, number), *to = source_path(file->temporary, number);
        /* A file that the other share has filled needs no copy. It keeps its own name, in case this one is killed. */
        if (first == end || (end - first == source.count && link(from, to) == 0))
            continue;
        code = with_source(writing, number, take_samples, &(Taking){from, {first * bytes, (end - first) * bytes}});
    }
    return code;
}

static int make_headers(const Writing *source, const void *path)
{
    if (hdf5_make_headers(source, path))
        return 0;
    bf_fail(source->task, BF_ERROR_OUTPUT,
            "cannot write %s: this libhdf5 does not place the images of a split dataset as asked", source->file->path);
    return ECANCELED;
}

static int put_headers(const Writing *source, const void *path)
{
    return hdf5_put_headers(source, path);
}

static int finish_sources(const Writing *writing, const char *headers)
{
    const OutputFile *file = writing->file;
    int code = 0;

    for (gint64 number = 0; number < count_files(file) && code == 0; number++) {
        if (number == 0 || source_at(file, number).count != source_at(file, number - 1).count)
            code = with_source(writing, number, make_headers, headers);
        code = code ? code : with_source(writing, number, put_headers, headers);
    }
    return code ? code : output_sync(writing->task, file->temporary);
}

static hid_t create_virtual(const Writing *writing, hid_t to, const char *folder)
{
    const OutputFile *file = writing->file;
    const ImageFormat *format = writing->format;
    const hid_t space = H5Screate_simple(3, (hsize_t[]){file->images, format->height, format->width}, NULL);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    g_autoptr(GString) name = g_string_new(strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder);

    g_string_replace(name, "%", "%%", 0);
    H5Pset_obj_track_times(creation, FALSE);
    /* libhdf5 is silent about a source that is missing, and NaN at least shows. */
    if (format->bits == 32)
        H5Pset_fill_value(creation, H5T_NATIVE_FLOAT, &(float){NAN});
    for (gint64 number = 0; number < count_files(file); number++) {
        const Source source = source_at(file, number);
        const hid_t there = H5Screate_simple(3, (hsize_t[]){source.count, format->height, format->width}, NULL);
        g_autofree char *path = source_path(name->str, number);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){source.first, 0, 0}, (hsize_t[]){IN_BLOCK, 1, 1},
                            (hsize_t[]){source.count, 1, 1}, (hsize_t[]){1, format->height, format->width});
        hdf5_checked(writing->task, file->path, H5Pset_virtual(creation, space, path, DATASET, there));
        H5Sclose(there);
    }
    H5Sselect_all(space);
    const hid_t dataset = hdf5_checked(writing->task, file->path,
                                       H5Dcreate_anon(to, hdf5_sample_type(format), space, creation, H5P_DEFAULT));
    hdf5_checked(writing->task, file->path, label_split(dataset, count_files(file)));
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

static int write_virtual(const Writing *writing, const char *path, const char *folder)
{
    enum { MAPPING = 1024 };
    const gint64 bytes = count_files(writing->file) * MAPPING;

    hdf5_require_room(writing, bytes, bytes);
    if (bf_failed(writing->task))
        return ECANCELED;
    hdf5_lock();
    const hid_t to = hdf5_create(writing, path, 0);
    hdf5_add_dataset(writing, to, create_virtual(writing, to, folder), (Target){.alone = TRUE});
    hdf5_checked(writing->task, writing->file->path, H5Fclose(to));
    hdf5_unlock();
    return bf_failed(writing->task) ? ECANCELED : 0;
}

/* The old file keeps its own images up to the moment that it is replaced. */
static char *free_folder(const char *path)
{
    struct stat status;

    for (int number = 1; TRUE; number++) {
        g_autofree char *folder = hdf5_data_folder(path, number);
        if (lstat(folder, &status) != 0)
            return g_steal_pointer(&folder);
    }
}

static int replace(const Writing *writing, Target target)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    g_autofree char *fresh = g_strconcat(file->temporary, "-new", NULL), *folder = free_folder(file->path);

    require_alone(task, file->path, target);
    int code = bf_failed(task) ? ECANCELED : finish_sources(writing, fresh);
    code = code ? code : write_virtual(writing, fresh, folder);
    if (code != 0 || g_rename(file->temporary, folder) != 0)
        return code ? code : errno;
    code = output_sync_names(task, folder);
    code = code ? code : output_rename(task, fresh, file);
    if (code != 0 && g_file_test(fresh, G_FILE_TEST_EXISTS))
        g_rename(folder, file->temporary);
    return code;
}

static int commit(const Writing *writing)
{
    return hdf5_change(writing, replace);
}

WRITER(hdf5_split, .endings = hdf5_endings, .has_datasets = TRUE, .property = "hdf5-split", .describe = hdf5_describe,
       .check = check, .place = place, .holds = holds, .is_whole = is_whole, .open = open_folder, .put = put,
       .adopt = adopt, .commit = commit, .abort = flat_close);
