/* Threads that start when there is work for them, and stay until their crew is freed. */
#pragma once

#include <glib.h>

typedef struct BfCrew BfCrew;

/* The first member of whatever a crew works on, so that handing it over allocates nothing. */
typedef struct BfWork {
    void (*func)(struct BfWork *work);
    GList link;
    int openings; /* threads that may still take it up */
} BfWork;

BfCrew *bf_crew_new(const char *name, int most_threads);
/* Waits for all of its work. */
void bf_crew_free(BfCrew *crew);

/* Work begins in the order of coming. Fails only if the crew has no thread and cannot start one. */
gboolean bf_crew_submit(BfCrew *crew, BfWork *work, GError **error);

/* Calls `func` for each index, on this thread and those of the crew that are free. Loops may nest. */
void bf_crew_loop(BfCrew *crew, gint64 count, void (*func)(gint64 index, void *data), void *data);

/* A thread of its own, or NULL. */
GThread *bf_thread_new(const char *name, GThreadFunc func, void *data, GError **error);
