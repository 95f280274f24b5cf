/* Output files that appear under their names only when they are whole. */
#pragma once

#include "writer.h"

/* Fails the task unless the run can put a file or folder at `path`. Makes the folders above. Returns the bytes
 * that an older file takes there. */
gint64 output_check(BfTask *task, const char *path, gboolean is_folder);
/* Fails the task unless the file system of `folder` has room for `bytes` of the file `path`. */
void output_check_room(BfTask *task, const char *folder, const char *path, double bytes);

/* Gives a whole file its name, in place of any older one. Returns 0 or an errno. */
int output_rename(BfTask *task, const char *temporary, const OutputFile *file);
/* Removes a folder and its contents on many threads, but no input of the run. */
void output_remove_folder(BfTask *task, const char *path);
/* Before a file is changed in place: it is no longer one run's work. */
void output_disown(const char *path);

/* With --sync, these wait until the disk has a file or folder; or its name and those of all folders above it.
 * They return 0 or an errno. */
int output_sync(BfTask *task, const char *path);
int output_sync_names(BfTask *task, const char *path);

/* Which run gave the file its name, if the file system can say so, and whether it has changed since. */
typedef enum { MADE_BY_UNKNOWN, MADE_BY_THIS, MADE_BY_OTHER, MADE_AND_CHANGED } Maker;
Maker output_maker(BfTask *task, const char *path, const char *dataset);

/* Fails the task, unless `code` is 0. Returns whether it is. */
gboolean output_ok(BfTask *task, const char *path, int code);
