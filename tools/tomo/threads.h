/* The steps of the check and the report are short, but a reconstruction waits for them while most cores are idle. */
#pragma once

#include <glib.h>

/* Calls `func` for each of a few indices, each on a thread of its own, and waits for all. Index 0 is on the caller's,
 * so only that call may use the session. */
void run_at_once(gint64 count, void (*func)(gint64 index, void *data), void *data);
