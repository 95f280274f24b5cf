/* --try NAME=VALUES, taken apart. */
#pragma once

#include "options.h"

typedef struct {
    char *name;                 /* of an option, or NODE.PROPERTY */
    const BfTomoOption *option; /* NULL for a property */
    GPtrArray *values;          /* as texts */
} Sweep;

/* Refuses values that are wrong whatever the scan. Clear the sweep even if it fails. */
gboolean sweep_parse(const char *text, BfRegistry *registry, Sweep *sweep, GError **error);
void sweep_clear(Sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

/* Makes the options those of one trial. */
void sweep_apply(const Sweep *sweep, guint index, Given *given);
/* The name of the sheet or of the list, by its `ending`; and of one trial's slice. */
char *sweep_file(const Sweep *sweep, const char *ending);
char *sweep_slice_file(const Sweep *sweep, guint index);
