/* The index of a Zarr shard: an offset and a size for each chunk, as little-endian 64-bit numbers. */
#pragma once

#include <glib.h>

enum { SHARD_ENTRY = 16, CRC_BYTES = 4 };

typedef struct {
    guint64 offset, size; /* both are G_MAXUINT64 if the chunk is absent */
} ShardEntry;

ShardEntry shard_entry(const guint8 *index, gint64 chunk);
void shard_set_entry(guint8 *index, gint64 chunk, ShardEntry entry);

/* These are about the CRC-32C that follows `size` bytes. */
void append_crc32c(guint8 *bytes, gsize size);
gboolean has_crc32c(const guint8 *bytes, gsize size);
