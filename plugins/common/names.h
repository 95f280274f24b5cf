/* Which files a path means, and their order. `read` and the search for a scan must agree on these. */
#pragma once

#include <glib.h>

/* Orders runs of digits by their value, so that 2 comes before 10. */
int compare_naturally(const char *a, const char *b);

/* Whether the name ends in one of `endings`, in any case. */
gboolean has_ending(const char *name, const char *const *endings);

/* The regular files in a folder or that match a pattern, without hidden ones. `code` gets 0 or an errno. */
GPtrArray *list_names(const char *path, int *code);

/* Natural order. Names whose padding no single counter can have made keep UFO's order, and it returns one of them. */
const char *sort_names(GPtrArray *files);

/* How much higher b's number is than a's, if the names differ in nothing else; or 0. */
gint64 number_distance(const char *a, const char *b);
