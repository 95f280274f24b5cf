/* The frames that `read` makes: those images of its files that its properties choose. */
#pragma once

#include "reader.h"

typedef struct {
    const InputFile *file;
    gint64 image;
} Frame;

typedef struct {
    GPtrArray *files; /* InputFile */
    GArray *frames;   /* Frame */
    GArray *ranges;   /* gint64: the first and the end of each range of images */
    const double *indices;
    gsize index_count; /* 0 for all frames */
    gint64 number, step;
    gint64 offered; /* frames so far, counting those that `indices` leaves out */
    gint64 images;  /* in the files that were taken */
    guint range;    /* that holds the next image to choose */
    gint64 next;    /* counted from the start of that range */
} Sequence;

/* It lives as long as the run. */
void sequence_init(BfTask *task, Sequence *sequence);
/* Chooses among the images of the next file, which has been indexed. */
void sequence_take(BfTask *task, Sequence *sequence, const InputFile *file);
/* Whether no further file can add a frame. */
gboolean sequence_is_full(const Sequence *sequence);
/* There is no further file: fails if a range or index lies beyond the last. */
void sequence_end(BfTask *task, const Sequence *sequence);

const Page *page_of(const Frame *frame);
