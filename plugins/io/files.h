/* Finding files, and whole reads and writes. */
#pragma once

#include "common/names.h"

#include <beamflow-plugin.h>

/* The regular files in a folder or that match a pattern, without hidden ones. */
GPtrArray *list_files(BfTask *task, const char *path);

/* Natural order. Names whose padding no single counter can have made keep UFO's order, with a warning.
 * A gap in the numbering draws one too. */
void sort_files(BfTask *task, GPtrArray *files);

void warn_of_gap(BfTask *task, const char *before, const char *after);

/* All that lies at and below a path, each folder after its contents. Symbolic links are not followed. */
GPtrArray *list_tree(const char *path);
/* Removes as much of that as it can. */
void remove_tree(const char *path);

/* These return 0, an errno, or for a read that meets the end of the file, -1. A negative offset
 * writes at the file's position. */
int read_all(int file, void *data, gsize bytes, gint64 offset);
int write_all(int file, const void *data, gsize bytes, gint64 offset);
/* The same for a file that is not open, and is made if need be. With `sync`, it waits for the disk. */
int write_into(const char *path, const void *data, gsize bytes, gint64 offset, gboolean sync);
