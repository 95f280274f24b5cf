/* Options that come from files. They lie beneath those that are set directly, and a later file's over an earlier's. */
#pragma once

#include "options.h"

typedef struct {
    GPtrArray *scans;    /* for each file the scan that it names, or NULL */
    GHashTable *origins; /* by the name of each option that a file gave, the file's number from 1 */
    guint sets;          /* how many of the first --set they gave */
    GPtrArray *left_out; /* the names of those that belonged to another scan */
} Settings;

void settings_init(Settings *settings);
void settings_copy(const Settings *from, Settings *to);
void settings_clear(Settings *settings);

/* Adds the options of a key file or a report, unless they are set directly. A failure changes nothing. */
gboolean settings_load(Settings *settings, const char *path, BfRegistry *registry, Given *given, GError **error);
/* After any change: takes out the options from files that do not go with those above them. */
void settings_yield(Settings *settings, Given *given);

/* settings-file.c: names and values in turn, each checked, with absolute paths. */
GPtrArray *settings_read(const char *path, BfRegistry *registry, GError **error);
