/* Locks on files. They are fcntl's, which bind all nodes of a cluster, where flock binds only one on GPFS.
 * Each belongs to its descriptor, so that runs in one process keep each other out too. */
#pragma once

#include "ranges.h"

#include <beamflow-plugin.h>

#define WHOLE_FILE ((Span){0, 0})

/* Waits for a lock on some bytes, which others may have too if it is `shared`. Returns 0 or an errno. */
int lock_bytes(BfTask *task, const char *path, int descriptor, Span bytes, gboolean shared);
/* Whether another descriptor has a lock on any of the bytes. */
gboolean is_locked(int descriptor, Span bytes);

/* The same for a file that is made for its locks, and that whoever has all of it may remove. */
int lock_file(BfTask *task, const char *path, Span bytes, gboolean shared, int *descriptor);
/* Lets go, and removes the file unless others have locks on it. */
void unlock_file(const char *path, int *descriptor);
