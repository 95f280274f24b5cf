/* Many scans with one set of options. The calling thread finds them, hands them out and keeps the index. Each scan is a
 * job on a thread of its own, so that one is checked and another reported while a third runs. */
#pragma once

#include "members.h"
#include "scan/discover.h"
#include "work.h"

/* A place for one run at a time. */
typedef struct {
    BfResources *resources;
    GMutex lock; /* for `is_taken` */
    GCond freed;
    gboolean is_taken;
    int jobs, ahead; /* that it has, and those of them that have yet to run; the calling thread counts them */
} Lane;

/* How many frames a scan has. */
typedef struct {
    gint64 columns, rows, frames[ROLES];
} Extent;

typedef struct Job Job;

/* A scan that has been seen. */
typedef struct {
    char *name; /* its folder below the output's */
    Sighting *sighting;
    gboolean is_own;  /* of this share */
    gboolean is_seen; /* by the last walk */
    Job *job;
    gboolean is_due; /* for a job, once it has been still for long enough */
    gboolean has_failed;
    char *said; /* its last failure, or the reason why it waits */

    /* watch.c */
    guint64 signature;
    gint64 still_since, next_look; /* monotonic times */
    gint64 patience;               /* for how long it must be still */
    GPtrArray *linked;             /* further files that it reads */
} Item;

typedef enum { FINISHED, SKIPPED, FAILED, HELD, STOPPED } Ending;

struct Job {
    BfTomo *tomo;
    char *folder;
    Lane *lane;
    GAsyncQueue *news; /* gets a token whenever `has_run` or `has_ended` changes */
    Item *item;        /* not for the job's thread */
    GThread *thread;
    gboolean counts_ahead;

    /* Only while watching. */
    gint64 settle, stillness; /* microseconds: the least, and for how long the scan has not changed */
    Extent before;            /* of the scan that finished last */
    GPtrArray *linked;

    Work *work;
    char *digest;
    gboolean has_turn;
    _Atomic gboolean has_run, has_ended;

    Ending ending;
    JsonObject *row;
    char *message;   /* why it has failed or is held */
    gint64 patience; /* that a held scan needs */
    Extent extent;
    double seconds;
};

/* index.c: index.html and index.json, which the processes of a batch share. */
typedef struct Index Index;

Index *index_open(const char *folder, gboolean overwrite, GError **error);
void index_free(Index *index);
/* Takes over the row. With `yields`, only until another process or an earlier call has one for that scan. */
void index_put(Index *index, JsonObject *row, gboolean yields);
void index_remove(Index *index, const char *name);
/* Unless it is `urgent`, only if there is news and the last writing is long enough ago. */
gboolean index_save(Index *index, gboolean is_live, gboolean urgent, GError **error);

/* job.c */
void *job_run(void *job);

/* record.c: batch.json in a scan's output folder. */
/* Of the options, the release and the input files. With `linked`, adds the HDF5 files near the scan's that it reads. */
char *record_digest(const Work *work, GPtrArray *linked, GError **error);
typedef enum { UNRELATED, OF_ANOTHER_SCAN, BEGUN, COMPLETE } Standing;
/* What the folder holds of that work. */
Standing record_standing(const char *folder, const char *scan, const char *digest);
gboolean record_save(const char *folder, const char *scan, const char *digest, gboolean is_complete, GError **error);

/* watch.c: whether a scan is complete. */
/* Notes whether its files have changed; at once if it is `urgent`, else the less often the older they are. */
void watch_look(Item *item, gint64 settle, gboolean urgent);
gboolean watch_is_still(Item *item, gint64 settle);
/* For how long a scan that fails must have been still, to be more than unfinished. */
gint64 watch_patience_for_failure(gint64 settle);
/* The same for what the work has shown so far; 0 if it seems whole. Else `why` is the caller's. */
gint64 watch_patience(const Job *job, char **why);
Extent extent_of(const Scan *scan);
