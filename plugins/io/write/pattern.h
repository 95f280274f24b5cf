/* File names with at most one integer field, such as out-%05i.tif. The user's text never reaches printf. */
#pragma once

#include <beamflow-plugin.h>

typedef struct {
    char *before, *after; /* `after` is NULL if there is no field */
    int width;
    gboolean zeros;
} Pattern;

/* The strings live as long as the task. */
void pattern_parse(BfTask *task, Pattern *pattern, const char *text);
char *pattern_format(const Pattern *pattern, gint64 number);
