/* What `write` asks of a file format. A format is one file that ends in WRITER(...), and nothing else knows it. */
#pragma once

#include <beamflow-plugin.h>

/* The images of an output, which are all alike. */
typedef struct {
    gint64 width, height;
    int channels; /* 1, or 3 for interleaved RGB */
    int bits;     /* 8 and 16 are unsigned, 32 is float */
    gboolean has_range;
    float minimum, maximum; /* with `has_range`: the values of the lowest and the highest level */
    const BfStreamInfo *info;
} ImageFormat;

/* A file being written. It has its name only when it is whole. */
typedef struct {
    char *path;
    char *dataset;   /* within the file, or NULL */
    char *temporary; /* where this share's work lies meanwhile; NULL for standard output */
    int descriptor;  /* the writer's, or -1 */
    gint64 frames, images;
} OutputFile;

/* Some of a file's samples, counted in bytes as if its images lay back to back. */
typedef struct {
    gint64 start, bytes;
} Extent;

typedef struct Writer Writer;

/* What every call of a writer gets. */
typedef struct {
    BfTask *task;
    const Writer *writer;
    const ImageFormat *format;
    OutputFile *file;
} Writing;

/* Functions return 0 or an errno. They may fail the task with a better message first. */
struct Writer {
    const char *const *endings;
    gboolean has_datasets; /* names are FILE:/group/name, and a file may hold other things too */
    gboolean is_picture;   /* a file holds one image, which comes in one `put`, and its size is not known before */
    gint64 granule;        /* frames that one share must write together; 0 for any */
    int copies;            /* of a file's samples that the disk holds while it is committed; 0 means 1 */

    /* These two may be NULL. In `describe`: suits the images to the format, or fails. */
    void (*describe)(BfTask *task, ImageFormat *format);
    /* Before anything is written: fails unless it can write to what is there. */
    void (*check)(BfTask *task, const char *path, const char *dataset);

    /* Begins the temporary file, or goes on with it. */
    int (*open)(const Writing *writing);
    /* From many threads, in any order. What is put survives a kill of the process. */
    int (*put)(const Writing *writing, Extent extent, const void *samples);
    /* Takes samples from the temporary file of another share. */
    int (*adopt)(const Writing *writing, Extent extent, const char *other);
    /* All images are there: completes the file and gives it its name. */
    int (*commit)(const Writing *writing);
    /* Lets go of the file, finished or not. The record of finished work decides whether its temporary stays. */
    int (*abort)(OutputFile *file);

    /* For append=true, or NULL. The images that the file of `bytes` has now; -1 unless they are like ours. */
    gint64 (*count_old)(const Writing *writing, gint64 bytes);
    /* Puts those. */
    int (*copy_old)(const Writing *writing, gint64 images);

    gint64 front; /* for the functions below */
};

/* Adds a format to `write`. */
#define WRITER(id, ...)                                                                                                \
    const Writer id##_writer = {__VA_ARGS__};                                                                          \
    static const Writer *const id##_entry __attribute__((used, section("bf_writers"))) = &id##_writer

/* formats.c: NULL if it failed the task. */
const Writer *writer_for(BfTask *task, const char *filename);
/* Cuts ":/group/name" off FILE.h5:/group/name, and returns the part after the colon; else NULL. */
char *split_dataset(char *name);

/* flat.c: for formats whose samples lie back to back from the byte `front` on. */
int flat_open(const Writing *writing);
int flat_put(const Writing *writing, Extent extent, const void *samples);
int flat_adopt(const Writing *writing, Extent extent, const char *other);
/* The same for samples that begin at `start` among those of the other file. */
int flat_copy(const Writing *writing, Extent extent, const char *other, gint64 start);
int flat_copy_old(const Writing *writing, gint64 images);
int flat_commit(const Writing *writing);
/* A network file system reports a full disk only now. */
int flat_close(OutputFile *file);
#define FLAT_FILE .open = flat_open, .put = flat_put, .adopt = flat_adopt, .abort = flat_close
/* Just the samples, as standard output gets them too. */
extern const Writer raw_writer;

static inline gint64 image_bytes(const ImageFormat *format)
{
    return format->width * format->height * format->channels * (format->bits / 8);
}
