#include "hdf5-filters.h"

enum { CHECKSUM_BYTES = 4, BLOCK_HEADER = 24 };

/* NULL unless the filter only compresses, and we know how. */
static Unpack unpacker_of(H5Z_filter_t filter)
{
    switch (filter) {
    case H5Z_FILTER_DEFLATE:
        return unpack_deflate;
    case FILTER_BLOSC:
        return unpack_blosc;
    case FILTER_LZ4:
        return unpack_lz4;
    case FILTER_ZSTD:
        return unpack_zstd;
    default:
        return NULL;
    }
}

gboolean can_undo_filter(H5Z_filter_t filter)
{
    return unpacker_of(filter) || filter == FILTER_BITSHUFFLE || filter == H5Z_FILTER_SHUFFLE ||
           filter == H5Z_FILTER_FLETCHER32;
}

/* Samples that do not compress grow a little, and by a header for each block, which may be tiny. */
gsize filtered_room(const Filter *filters, int count, gsize bytes)
{
    gsize more = bytes / 8;

    for (const Filter *filter = filters; filter < filters + count; filter++) {
        const gsize block = filter->id == FILTER_BITSHUFFLE ? bitshuffle_block(filter->options)
                            : filter->id == FILTER_LZ4      ? filter->options[0]
                                                            : 0;
        more = MAX(more, block ? bytes / block * BLOCK_HEADER : 0);
    }
    return bytes + more + 1024;
}

static gboolean strip_checksum(Buffers *buffers)
{
    const guint8 *bytes = buffers->bytes;
    guint64 low = 0, high = 0;

    if (buffers->size < CHECKSUM_BYTES)
        return FALSE;
    const gsize size = buffers->size -= CHECKSUM_BYTES;
    /* Fletcher's sums of big-endian words, modulo 65535. */
    for (gsize i = 0; i < size; i += 2) {
        low += bytes[i] << 8 | (i + 1 < size ? bytes[i + 1] : 0);
        high += low;
        if (i % (1 << 20) == 0) {
            low %= 65535;
            high %= 65535;
        }
    }
    return low % 65535 == (bytes[size] | bytes[size + 1] << 8U) % 65535U &&
           high % 65535 == (bytes[size + 2] | bytes[size + 3] << 8U) % 65535U;
}

static inline void interleave(const guint8 *restrict from, guint8 *restrict to, gsize count, gsize width)
{
    for (gsize i = 0; i < count; i++)
        for (gsize byte = 0; byte < width; byte++)
            to[i * width + byte] = from[byte * count + i];
}

gboolean undo_filter(const Filter *filter, gsize width, Buffers *buffers)
{
    guint8 *from = buffers->bytes, *to = buffers->spare;
    const gsize count = buffers->size / width;
    const Packed packed = {from, buffers->size, to, buffers->room};
    const Unpack unpack = unpacker_of(filter->id);

    if (filter->id == H5Z_FILTER_FLETCHER32)
        return strip_checksum(buffers);
    if (filter->id != H5Z_FILTER_SHUFFLE) {
        const gssize size = unpack ? unpack(packed) : unpack_bitshuffle(packed, filter->options);
        if (size < 0)
            return FALSE;
        buffers->size = size;
    } else {
        /* A constant width lets the compiler vectorise. */
        if (width == 2)
            interleave(from, to, count, 2);
        else
            interleave(from, to, count, width);
        memcpy(to + count * width, from + count * width, buffers->size % width);
    }
    buffers->bytes = to;
    buffers->spare = from;
    return TRUE;
}
