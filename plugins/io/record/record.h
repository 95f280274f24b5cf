/* The folder NAME.partial/, in which an output's unfinished files lie beside a record of the frames
 * that each process has written. docs/scaling.md gives the format. */
#pragma once

#include "ranges.h"

#include <beamflow-plugin.h>
#include <sys/stat.h>

/* One share's record, as it was read. */
typedef struct {
    char *name;
    Ranges *held;        /* frames in its unfinished files */
    Ranges *stored;      /* frames under their final names */
    const char *differs; /* NULL, or why it is not of this output */
    gint64 noted;        /* when its last line was written, in nanoseconds */
    gboolean active;     /* another process is still adding to it */
} Entry;

typedef struct {
    char *folder;
    char *name; /* of this share's entry */
    int lock;   /* on the folder, or -1 */
    int own;    /* this share's record, locked while it is open, or -1 */
    gboolean sync;
} Record;

Entry *entry_new(const char *name);
void entry_free(Entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_free)

static inline gint64 modified_at(const struct stat *file)
{
    return file->st_mtim.tv_sec * 1000000000 + file->st_mtim.tv_nsec;
}

/* Touches no file. */
Record *record_new(BfTask *task, const char *folder);
void record_free(Record *record);

/* The entries that the folder has now. */
GPtrArray *record_read(BfTask *task, const Record *record);
/* The unfinished file that a share has for one place in the series. */
char *record_piece(const Record *record, const char *name, gint64 place);

/* The bytes that the folder's files take. */
gint64 record_bytes(const Record *record);

/* Makes the folder, and waits until no other process is changing it. Returns 0 or an errno. */
int record_lock(BfTask *task, Record *record);
void record_unlock(Record *record);

/* With the lock: removes one share's files. */
void record_forget(const Record *record, const char *name);
/* With the lock: replaces this share's entry, and makes it active. Returns 0 or an errno. */
int record_begin(BfTask *task, Record *record, const Entry *entry);
/* With the lock: the entry is no longer active. Returns 0 or an errno. */
int record_end(Record *record);
/* Removes the folder and all that is ours in it. */
void record_remove(Record *record);

/* Adds to the entry; `kind` is "held" or "stored". Returns 0 or an errno. */
int record_note(const Record *record, const char *kind, Span span);
