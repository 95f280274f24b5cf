/* The filters of HDF5 that the reading threads undo without libhdf5. */
#pragma once

#include "blocks.h"
#include "common/hdf5-lock.h"

/* As The HDF Group has registered them. */
enum { FILTER_BLOSC = 32001, FILTER_LZ4 = 32004, FILTER_BITSHUFFLE = 32008, FILTER_ZSTD = 32015 };

enum { MOST_OPTIONS = 5 };

typedef struct {
    H5Z_filter_t id;
    unsigned options[MOST_OPTIONS];
} Filter;

/* A chunk on its way through the filters. Both buffers have `room` bytes. */
typedef struct {
    guint8 *bytes, *spare;
    gsize size, room;
} Buffers;

gboolean can_undo_filter(H5Z_filter_t filter);
/* The most that a chunk of `bytes` takes at any point among these filters. */
gsize filtered_room(const Filter *filters, int count, gsize bytes);
/* For samples of `width` bytes. FALSE if the chunk is damaged. */
gboolean undo_filter(const Filter *filter, gsize width, Buffers *buffers);
