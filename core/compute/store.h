/* A store has frames by index: in memory within a budget, and in a scratch file beyond it. Any number
 * of threads may put and read different frames. */
#pragma once

#include "frames.h"

#include <stdatomic.h>

/* The budget of some stores. */
typedef struct {
    atomic_llong limit, used, peak;
    atomic_llong spilled; /* bytes that went to scratch files */
    char *scratch;        /* their folder */
} BfRoom;

/* NULL is the default folder. */
void bf_room_set_scratch(BfRoom *room, const char *folder);
/* FALSE if that would exceed the limit. */
gboolean bf_room_take(BfRoom *room, gint64 bytes);

BfStore *bf_store_open(BfRoom *room);
void bf_store_close(BfStore *store);

/* Stores frames that are in host memory, from `index` on. */
gboolean bf_store_put(BfStore *store, const BfFrames *frames, gint64 index, GError **error);
/* The shape of up to `count` frames from `first` on: those that it has, and that are of one depth. */
BfFrames bf_store_shape(BfStore *store, gint64 first, gint64 count);
/* Fills frames in host memory, which say what to fetch. */
gboolean bf_store_read(BfStore *store, BfFrames *frames, GError **error);
/* Frees the frames before `end`. */
void bf_store_drop(BfStore *store, gint64 end);
