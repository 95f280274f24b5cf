#include "shard.h"

#include <pthread.h>

ShardEntry shard_entry(const guint8 *index, gint64 chunk)
{
    guint64 pair[2];

    memcpy(pair, index + chunk * SHARD_ENTRY, sizeof pair);
    return (ShardEntry){GUINT64_FROM_LE(pair[0]), GUINT64_FROM_LE(pair[1])};
}

void shard_set_entry(guint8 *index, gint64 chunk, ShardEntry entry)
{
    const guint64 pair[] = {GUINT64_TO_LE(entry.offset), GUINT64_TO_LE(entry.size)};
    memcpy(index + chunk * SHARD_ENTRY, pair, sizeof pair);
}

static guint32 table[256];

static void make_table(void)
{
    for (guint32 byte = 0; byte < 256; byte++) {
        guint32 crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
        table[byte] = crc;
    }
}

/* In its stored byte order. zlib and libdeflate have only the other CRC-32. */
static guint32 crc32c(const guint8 *bytes, gsize size)
{
    /* ThreadSanitizer cannot see into g_once. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    guint32 crc = G_MAXUINT32;

    pthread_once(&once, make_table);
    for (gsize i = 0; i < size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 255];
    return GUINT32_TO_LE(~crc);
}

void append_crc32c(guint8 *bytes, gsize size)
{
    const guint32 crc = crc32c(bytes, size);
    memcpy(bytes + size, &crc, CRC_BYTES);
}

gboolean has_crc32c(const guint8 *bytes, gsize size)
{
    const guint32 crc = crc32c(bytes, size);
    return memcmp(bytes + size, &crc, CRC_BYTES) == 0;
}
