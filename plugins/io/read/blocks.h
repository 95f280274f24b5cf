/* HDF5's filters that compress a chunk in blocks: LZ4 and bitshuffle. Many threads may call these. */
#pragma once

#include "codecs.h"

gssize unpack_lz4(Packed packed);
/* `options` are those that the filter keeps in the dataset. */
gssize unpack_bitshuffle(Packed packed, const unsigned options[5]);
/* The bytes of samples in a block, unless a chunk says otherwise. */
gsize bitshuffle_block(const unsigned options[5]);

/* Where some of a bitshuffled chunk's blocks begin, so that a few rows can be read and decoded alone. */
typedef struct Sections Sections;

/* Neighbouring sections: their place in the packed chunk, and among the bytes of its samples. */
typedef struct {
    gsize from, size;
    gsize to, bytes;
} Excerpt;

/* For g_free(). NULL if the chunk is damaged or does not give just `room` bytes. It decodes nothing. */
Sections *sections_find(Packed chunk, const unsigned options[5]);
/* Those that hold the samples' bytes from `start` up to `end`. */
Excerpt sections_around(const Sections *sections, gsize start, gsize end);
/* Both buffers stand for the whole chunk, but only the excerpt is touched. */
gboolean unpack_excerpt(const Sections *sections, Excerpt excerpt, const guint8 *packed, guint8 *samples);
