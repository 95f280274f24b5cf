#include "codecs.h"
#include "io/shard.h"

#include <blosc.h>
#include <libdeflate.h>
#include <lz4.h>
#include <zstd.h>

static gssize inflate_with(__typeof__(libdeflate_zlib_decompress) *decompress, Packed packed)
{
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    size_t size = 0;
    const gboolean ok =
        state && decompress(state, packed.from, packed.size, packed.to, packed.room, &size) == LIBDEFLATE_SUCCESS;

    libdeflate_free_decompressor(state);
    return ok ? (gssize)size : -1;
}

gssize unpack_deflate(Packed packed)
{
    return inflate_with(libdeflate_zlib_decompress, packed);
}

gssize unpack_gzip(Packed packed)
{
    return inflate_with(libdeflate_gzip_decompress, packed);
}

gssize unpack_crc32c(Packed packed)
{
    if (packed.size < CRC_BYTES || packed.size - CRC_BYTES > packed.room ||
        !has_crc32c(packed.from, packed.size - CRC_BYTES))
        return -1;
    memcpy(packed.to, packed.from, packed.size - CRC_BYTES);
    return (gssize)(packed.size - CRC_BYTES);
}

gssize unpack_zstd(Packed packed)
{
    const size_t size = ZSTD_decompress(packed.to, packed.room, packed.from, packed.size);
    return ZSTD_isError(size) ? -1 : (gssize)size;
}

gssize unpack_blosc(Packed packed)
{
    size_t size = 0;

    if (blosc_cbuffer_validate(packed.from, packed.size, &size) != 0 || size > packed.room)
        return -1;
    return blosc_decompress_ctx(packed.from, packed.to, size, 1) == (int)size ? (gssize)size : -1;
}

/* Takes a big-endian number off the input. */
static gboolean take_number(Packed *packed, gsize bytes, guint64 *number)
{
    if (packed->size < bytes)
        return FALSE;
    for (*number = 0; bytes > 0; bytes--, packed->size--)
        *number = *number << 8 | *packed->from++;
    return TRUE;
}

typedef enum { LZ4_OR_PLAIN = -1, PLAIN = 0, LZ4 = 2, ZSTD = 3 } Method; /* as bitshuffle numbers them */

/* Takes a block off the input, which must give just `bytes`. Unless it is plain, its size comes first. */
static gboolean take_block(Packed *packed, Method method, guint8 *to, gsize bytes)
{
    guint64 size = bytes;

    if ((method != PLAIN && !take_number(packed, 4, &size)) || size > packed->size)
        return FALSE;
    const guint8 *from = packed->from;
    packed->from += size;
    packed->size -= size;
    if (method == PLAIN || (method == LZ4_OR_PLAIN && size == bytes)) {
        memcpy(to, from, bytes);
        return TRUE;
    }
    if (method == ZSTD)
        return unpack_zstd((Packed){from, size, to, bytes}) == (gssize)bytes;
    return MAX(size, bytes) <= G_MAXINT &&
           LZ4_decompress_safe((const char *)from, (char *)to, (int)size, (int)bytes) == (int)bytes;
}

/* The bytes of all blocks, and of each. */
static gboolean take_header(Packed *packed, guint64 *total, guint64 *block)
{
    return take_number(packed, 8, total) && take_number(packed, 4, block);
}

gssize unpack_lz4(Packed packed)
{
    guint64 total, block;

    if (!take_header(&packed, &total, &block) || total > packed.room || block == 0)
        return -1;
    for (gsize done = 0; done < total; done += block)
        if (!take_block(&packed, LZ4_OR_PLAIN, packed.to + done, MIN(block, total - done)))
            return -1;
    return (gssize)total;
}

/* Swaps the upper bits of `a` with the lower ones of `b`, in fields of twice `side` bits. */
static inline void swap_corners(guint8 *a, guint8 *b, int side, guint8 lower)
{
    const guint8 moved = (*a >> side ^ *b) & lower;
    *a ^= moved << side;
    *b ^= moved;
}

/* `from` has a row for each bit of a sample, with eight samples in a byte. With a constant width, the compiler
 * takes many groups at once. */
static inline void gather_bits(const guint8 *restrict from, guint8 *restrict to, gsize count, gsize width)
{
    const gsize row = count / 8;

    for (gsize group = 0; group < row; group++) {
#pragma GCC unroll 4
        for (gsize byte = 0; byte < width; byte++) {
            guint8 bits[8];
            for (gsize bit = 0; bit < 8; bit++)
                bits[bit] = from[(8 * byte + bit) * row + group];
            /* Transposes 8 x 8 bits, by swapping the corners of ever smaller squares. */
            for (int i = 0; i < 4; i++)
                swap_corners(&bits[i], &bits[i + 4], 4, 0x0f);
            for (int i = 0; i < 4; i++)
                swap_corners(&bits[i + (i & 2)], &bits[i + (i & 2) + 2], 2, 0x33);
            for (int i = 0; i < 8; i += 2)
                swap_corners(&bits[i], &bits[i + 1], 1, 0x55);
            for (gsize sample = 0; sample < 8; sample++)
                to[(8 * group + sample) * width + byte] = bits[sample];
        }
    }
}

/* Were this inlined, the compiler would forget that the two do not overlap. */
G_GNUC_NO_INLINE static void unshuffle(const guint8 *restrict from, guint8 *restrict to, gsize bytes, gsize width)
{
    if (width == 2)
        gather_bits(from, to, bytes / 2, 2);
    else if (width == 4)
        gather_bits(from, to, bytes / 4, 4);
    else
        gather_bits(from, to, bytes / width, width);
}

gssize unpack_bitshuffle(Packed packed, const unsigned options[5])
{
    const gsize width = options[2];
    const Method method = (Method)options[4];
    guint64 total = packed.size, block = options[3] * width;

    if (width == 0 || (method != PLAIN && ((method != LZ4 && method != ZSTD) || !take_header(&packed, &total, &block))))
        return -1;
    /* The format's default. */
    if (block == 0)
        block = MAX(8192 / width / 8 * 8, 128) * width;
    if (total > packed.room || block % (8 * width) != 0)
        return -1;
    /* What does not fill a group of eight samples follows as it is. */
    const gsize shuffled = total - total % (8 * width);
    g_autofree guint8 *rows = g_try_malloc(MIN(block, shuffled) + 1);
    for (gsize done = 0; done < shuffled; done += block) {
        const gsize bytes = MIN(block, shuffled - done);
        if (!rows || !take_block(&packed, method, rows, bytes))
            return -1;
        unshuffle(rows, packed.to + done, bytes, width);
    }
    return take_block(&packed, PLAIN, packed.to + shuffled, total - shuffled) ? (gssize)total : -1;
}
