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

    char *claim_path; /* the lock file of a numbered series */
    int claim;        /* its descriptor, or -1 */

    GMutex lock;
    GHashTable *open; /* OutputFile, by its place in the series */
    Entry *own;       /* what this share has written, in this run or before */
    Ranges *done;     /* what any share has */
} Series;

static inline Writing series_writing(BfTask *task, OutputFile *file)
{
    const Series *series = bf_shared(task);
    return (Writing){task, series->writer, &series->format, file, NULL};
}

/* series.c: this process's own work. */

/* The name at a place in the series, with its dataset if it has one; and without. */
char *series_name(BfTask *task, gint64 place);
char *series_path(BfTask *task, gint64 place);
/* The frames of the file at a place. */
Span series_span(BfTask *task, gint64 place);
/* Where a frame begins among its file's samples, unless frames before it may lack planes. */
gint64 series_offset(BfTask *task, gint64 frame);
/* Where the frames before `end` end among the samples of the last one's file. */
gint64 series_end_offset(BfTask *task, gint64 end);
/* The number of files, if the stream's length is known. */
gint64 series_length(BfTask *task);

/* The file at a place, with the unfinished work of the share `name`. It is not open. */
OutputFile *series_piece(BfTask *task, const char *name, gint64 place);
void piece_free(OutputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, piece_free)

/* This share's open file at a place, or NULL if it failed the task. */
OutputFile *series_file(BfTask *task, gint64 place);
/* Lets go of the file, and frees it. */
void series_drop(const Series *series, OutputFile *file);
/* Notes that a frame is in the file, and commits a file of a series as soon as it is full. */
void series_add(BfTask *task, OutputFile *file, gint64 frame, gint64 images);
/* Finishes the file, gives it its name, and frees it. */
void series_commit(BfTask *task, OutputFile *file, gint64 place);

/* append.c */

/* The images that the new ones follow in a single file. Fails the task if they cannot. */
gint64 append_old_images(BfTask *task);
/* Commits the file, after those images if there are any. Returns 0 or an errno. */
int append_commit(BfTask *task, OutputFile *file);

/* claim.c: these do nothing for a single file, which its record guards. */

/* Locks the numbers of all files that are known beforehand. */
void claim_take(BfTask *task);
/* Fails the task if anyone else has locked one of them. */
void claim_require_alone(BfTask *task);
/* Both, for a further file of a stream of unknown length. */
void claim_one_more(BfTask *task, gint64 place);
void claim_release(Series *series);

/* partial.c: what other processes and earlier runs have done. */

/* In `describe`: tells the core what need not be made again. */
void partial_recall(BfTask *task);
/* After the first file's name has changed. */
void partial_find_record(BfTask *task);
/* In `start`: clears away what is stale, and begins this share's record. */
void partial_join(BfTask *task);
/* In `flush`: the last share to come here assembles the files and removes the record. */
void partial_leave(BfTask *task);
