/* What `read` asks of a file format. */
#pragma once

#include "samples.h"

#include <sys/stat.h>

/* Of one file. Each costs memory before anything is read. */
enum { MOST_IMAGES = 1 << 24 };

typedef struct Reader Reader;

/* One image of a file. */
typedef struct {
    gint64 width, height, planes;
    Stored stored;
    gboolean cheap_rows;             /* some rows cost less than all */
    gint64 offset;                   /* of its rows if they lie back to back, which `read` fetches itself; else -1 */
    gint64 place;                    /* the format's own way to find it */
    const void *stack;               /* not NULL if `place` is an index in this, and neighbours are decoded together */
    const char *fault;               /* why it cannot be read, which matters only if it is chosen */
    gint64 chunk_images, chunk_rows; /* of a stack that are decoded as one, if several images are */
} Page;

typedef struct {
    char *path;
    char *dataset; /* within an HDF5 file */
    const Reader *reader;
    struct stat seen; /* when it was indexed */
    GArray *pages;
    gint64 lacking;      /* further images that it claims, which share the last page's fault */
    gsize largest_piece; /* of a TIFF file's strips or tiles, as it is stored */
    gsize scratch;       /* bytes that a thread takes to decode any of its pages */
    char *fault;         /* why it cannot be indexed */
} InputFile;

/* `count` rows of each plane, `step` apart from `first` on, to be put back to back. From a stack,
 * that is for `images` images, `image_step` apart. */
typedef struct {
    gint64 first, step, count;
    gint64 images, image_step;
    BfSample sample;
    void *data;
} Rows;

struct Reader {
    int type; /* the value of the property `type` */
    const char *const *endings;
    /* Adds the pages, or calls refuse_file(). Many threads call it. */
    void (*index)(BfTask *task, InputFile *file, int descriptor);
    /* Fails the task with the file's name. Many threads call it, for the same file too. */
    void (*decode)(BfTask *task, const InputFile *file, int descriptor, const Page *page, const Rows *rows);
};

enum { TYPE_EDF, TYPE_RAW, TYPE_TIFF, TYPE_HDF5, TYPE_UNSPECIFIED, TYPE_FITS, TYPE_ZARR };

extern const Reader edf_reader, fits_reader, hdf5_reader, raw_reader, tiff_reader, zarr_reader;

/* The format of a name that was found in a folder, or NULL if the file is to be skipped. */
const Reader *reader_for(BfTask *task, const char *path);
/* The length of FILE if the path is FILE:DATASET, else 0. */
gsize hdf5_file_length(BfTask *task, const char *path);
/* The metadata of the folder's Zarr array, or of the largest level of its OME-Zarr image. NULL if it is no Zarr. */
char *zarr_metadata_path(BfTask *task, const char *folder);

InputFile *input_file_new(const char *path, const Reader *reader);
void input_file_free(void *file);
/* Finds the pages anew, or sets the fault. */
void input_file_index(BfTask *task, InputFile *file);
/* The first call sets the fault. */
void refuse_file(InputFile *file, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Adds `count` pages whose offsets are `distance` apart. */
void add_plain_pages(InputFile *file, Page page, gint64 count, gint64 distance);

gboolean same_version(const struct stat *a, const struct stat *b);
/* A descriptor; or -1, and the task fails, if the file is no longer as it was seen. */
int open_unchanged(BfTask *task, const char *path, const struct stat *seen);
/* Fails the task unless all bytes are there. */
gboolean read_bytes(BfTask *task, const char *path, int descriptor, void *data, gsize bytes, gint64 offset);
/* The bf_state() of `read`. */
enum { ROW_BUFFER, PIECE_BUFFER, SPARE_BUFFER, LIST_BUFFER, BUFFERS };
typedef struct {
    void *bytes[BUFFERS];
    gsize size[BUFFERS];
} ReadBuffers;

/* One of those, with room for `size` bytes. NULL if it failed the task. */
void *read_buffer(BfTask *task, int which, gsize size);
/* The rows of a page that has an offset. */
void read_plain(BfTask *task, const char *path, int descriptor, const Page *page, const Rows *rows);
