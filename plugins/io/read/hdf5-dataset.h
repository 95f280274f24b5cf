/* An HDF5 dataset of images, and how to get at its samples. All but reading needs hdf5_lock(). */
#pragma once

#include "hdf5-filters.h"
#include "reader.h"

#include <stdatomic.h>

enum { IMAGE, ROW, COLUMN, AXES, MOST_FILTERS = 4 };

typedef enum {
    CONTIGUOUS, /* we read it */
    CHUNKED,    /* we undo its filters */
    OPAQUE,     /* only libhdf5 can read it, on one thread */
} Layout;

typedef struct {
    haddr_t offset;
    hsize_t size;
    unsigned skipped; /* a bit for each filter that was not applied */
    atomic_bool located;
    Sections *_Atomic sections; /* once some of its rows have been read alone */
} Chunk;

typedef struct {
    char *path, *name; /* of the file that really holds it, and within that */
    struct stat seen;
    hid_t id;
    gboolean needs_library; /* to read it; else `id` is closed */
    int rank;
    gint64 size[AXES];
    Stored stored;
    Layout layout;
    gint64 offset;      /* of contiguous samples */
    gint64 chunk[AXES]; /* 0 if it has no chunks */
    int filter_count;
    Filter filters[MOST_FILTERS];
    Chunk *chunks; /* NULL if libhdf5 fetches their bytes */
    /* Its images, except that the last stands for all further ones if it has a fault. */
    GArray *pages;
    GHashTable *sources; /* the set of Dataset that libhdf5 assembles images from, or NULL */
} Dataset;

/* What indexing a dataset and its sources shares. */
typedef struct {
    BfTask *task;
    GHashTable *opened; /* Dataset, by file and name */
    int depth;          /* of virtual datasets within others */
} Survey;

/* hdf5-dataset.c: lives as long as the run. NULL with a `fault` that does too. */
const Dataset *dataset_open(Survey *survey, const char *path, const char *name, const char **fault);
const Page *dataset_page(const Dataset *dataset, gint64 image);
/* Whether a chunk has to be loaded whole for any of its samples. */
gboolean has_whole_chunks(const Dataset *dataset);
/* Whether so many rows are few against an image, and so are seldom decoded by two parts. */
gboolean is_thin(const Dataset *dataset, gint64 rows);
/* Adds the next image, which it holds itself. */
void dataset_add_page(Dataset *dataset, const char *fault);
/* A text that lives as long as the run. */
const char *survey_text(const Survey *survey, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These add the pages, or return a fault. */
const char *survey_chunks(Survey *survey, Dataset *dataset, hid_t creation);
const char *survey_virtual(Survey *survey, Dataset *dataset, hid_t creation);

/* hdf5-chunks.c: the bytes that one thread takes to read it, or any of its sources. */
gsize chunk_scratch(const Dataset *dataset);
/* Whether its chunks are tall, but their rows can be read in sections. */
gboolean has_sections(const Dataset *dataset);
void free_chunks(Dataset *dataset);
void read_chunks(BfTask *task, const Dataset *dataset, int descriptor, gint64 image, const Rows *rows);

/* hdf5-links.c: why `name` cannot be opened from `start`. */
char *explain_absence(hid_t start, const char *name);
