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
    gint64 planned; /* its images, if they are known before any is written; else 0 */
    gint64 front;   /* of a flat file: the byte at which the samples begin */
    GMutex lock;    /* these two are the writer's */
    void *state;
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
    void *scratch; /* in `put`: this thread's own */
} Writing;

/* Functions return 0 or an errno. They may fail the task with a better message first. */
struct Writer {
    const char *const *endings;
    gboolean has_datasets; /* names are FILE:/group/name, and a file may hold other things too */
    gboolean is_picture;   /* a file holds one image, which comes in one `put`, and its size is not known before */
    gboolean is_folder;    /* under its name lies a folder */
    gboolean takes_turns;  /* a thread has the file's lock while it puts a frame */
    const char *property;  /* NULL, or the switch that prefers it to another writer of these endings */
    gint64 granule;        /* frames that one share must write together; 0 for any */

    /* These may be NULL. In `describe`: suits the images to the format, or fails. */
    void (*describe)(BfTask *task, ImageFormat *format);
    /* Before anything is written: fails unless it can write to what is there. */
    void (*check)(BfTask *task, const char *path, const char *dataset);
    /* The bytes that the disk needs for each byte of samples, or 0 if nobody can tell. Else 1. */
    double (*room)(const Writing *writing);
    /* The bytes of `scratch`. It may hold on to `kept` more for each thread. */
    gsize (*memory)(BfTask *task, const ImageFormat *format, gsize *kept);
    /* Of a file that is not open yet: may change `front`, and add to the name `temporary`. */
    void (*place)(const ImageFormat *format, OutputFile *file);
    /* Whether the temporary file, or the finished one, still has samples that it was given. Else its size tells. */
    gboolean (*holds)(const Writing *writing, Extent extent);
    gboolean (*is_whole)(const Writing *writing);

    /* Begins the temporary file, or goes on with it. */
    int (*open)(const Writing *writing);
    /* From many threads, in any order, but an image's pieces come in order and from one thread. A whole image
     * survives a kill of the process. */
    int (*put)(const Writing *writing, Extent extent, const void *samples);
    /* Takes samples from the temporary file of another share. */
    int (*adopt)(const Writing *writing, Extent extent, const OutputFile *other);
    /* All images are there: completes the file and gives it its name. */
    int (*commit)(const Writing *writing);
    /* Lets go of the file, finished or not. The record of finished work decides whether its temporary stays. */
    int (*abort)(OutputFile *file);

    /* These three may be NULL. The bytes of a form of float images that a device can make for it; 0 for none. */
    gsize (*packed_bytes)(BfTask *task, const ImageFormat *format);
    /* Launches the kernels for that. */
    void (*pack)(BfTask *task, const ImageFormat *format, BfFrames *images, BfFrames *packed);
    /* As `put`, but `extent` counts as if the packed images lay back to back. */
    int (*put_packed)(const Writing *writing, Extent extent, const void *bytes);

    /* For append=true, or NULL. The images that the file of `bytes` has now; -1 unless they are like ours. */
    gint64 (*count_old)(const Writing *writing, gint64 bytes);
    /* Puts those. */
    int (*copy_old)(const Writing *writing, gint64 images);

    gint64 front; /* of its files, unless `place` says otherwise */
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
int flat_adopt(const Writing *writing, Extent extent, const OutputFile *other);
/* The same for samples that begin at the byte `start` of the other file. */
int flat_copy(const Writing *writing, Extent extent, const char *other, gint64 start);
int flat_copy_old(const Writing *writing, gint64 images);
/* Whether the file reaches to the end of these samples. */
gboolean flat_holds(const char *path, gint64 front, Extent extent);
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
