/* The files of one `write` node: a numbered series, or a single file as a series of one. */
#pragma once

#include "output.h"
#include "pattern.h"
#include "io/record/record.h"

typedef struct {
    const Writer *writer;
    Pattern pattern;
    ImageFormat format;
    gint64 frames_per_file, first_number;
    gboolean shareable; /* each frame's file and place are known beforehand */

    const BfShare *share;
    Record *record;
    gboolean keep_record; /* even if the run fails */
    gboolean was_whole;   /* before this run began */

    GMutex lock;
    GHashTable *open; /* OutputFile, by its place in the series */
    Entry *own;       /* what this share has written, in this run or before */
    Ranges *done;     /* what any share has */
} Series;

static inline Writing series_writing(BfTask *task, OutputFile *file)
{
    const Series *series = bf_shared(task);
    return (Writing){task, series->writer, &series->format, file};
}

/* series.c: this process's own work. */

/* The name at a place in the series, with its dataset if it has one; and without. */
char *series_name(BfTask *task, gint64 place);
char *series_path(BfTask *task, gint64 place);
/* The frames of the file at a place. */
Span series_span(BfTask *task, gint64 place);
/* Where a frame begins among its file's samples, unless frames before it may lack planes. */
gint64 series_offset(BfTask *task, gint64 frame);
/* The number of files, if the stream's length is known. */
gint64 series_length(BfTask *task);

/* This share's unfinished file at a place, or NULL if it failed the task. */
OutputFile *series_file(BfTask *task, gint64 place);
/* Lets go of the file, and frees it. */
void series_drop(const Series *series, OutputFile *file);
/* Notes that a frame is in the file, and commits a file of a series as soon as it is full. */
void series_add(BfTask *task, OutputFile *file, gint64 frame, gint64 images);
/* Finishes the file, gives it its name, and frees it. */
void series_commit(BfTask *task, OutputFile *file, gint64 place);

/* partial.c: what other processes and earlier runs have done. */

/* In `describe`: tells the core what need not be made again. */
void partial_recall(BfTask *task);
/* In `start`: clears away what is stale, and begins this share's record. */
void partial_join(BfTask *task);
/* In `flush`: the last share to come here assembles the files and removes the record. */
void partial_leave(BfTask *task);
