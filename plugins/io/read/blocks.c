#include "blocks.h"

#include <lz4.h>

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

/* Moves past a block that gives `bytes`, and returns where its data is. Unless it is plain, its size comes first. */
static const guint8 *pass_block(Packed *packed, Method method, gsize bytes)
{
    guint64 size = bytes;

    if ((method != PLAIN && !take_number(packed, 4, &size)) || size > packed->size)
        return NULL;
    packed->from += size;
    packed->size -= size;
    return packed->from - size;
}

/* Takes a block off the input, which must give just `bytes`. */
static gboolean take_block(Packed *packed, Method method, guint8 *to, gsize bytes)
{
    const guint8 *from = pass_block(packed, method, bytes);

    if (!from)
        return FALSE;
    const gsize size = packed->from - from;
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

typedef struct {
    Method method;
    gsize width;          /* of a sample */
    guint64 total, block; /* bytes that all blocks give, and each */
} Shuffling;

gsize bitshuffle_block(const unsigned options[5])
{
    const gsize width = MAX(options[2], 1);
    /* Zero stands for the format's default. */
    return width * (options[3] ? options[3] : MAX(8192 / width / 8 * 8, 128));
}

static gboolean take_shuffling(Packed *packed, const unsigned options[5], Shuffling *how)
{
    *how = (Shuffling){(Method)options[4], options[2], packed->size, bitshuffle_block(options)};
    if (how->method != PLAIN &&
        ((how->method != LZ4 && how->method != ZSTD) || !take_header(packed, &how->total, &how->block)))
        return FALSE;
    if (how->block == 0)
        how->block = bitshuffle_block((const unsigned[5]){[2] = options[2]});
    return how->width > 0 && how->total <= packed->room && how->block % (8 * how->width) == 0;
}

/* What does not fill a group of eight samples follows the blocks as it is. */
static gsize shuffled_of(const Shuffling *how, gsize bytes)
{
    return bytes - bytes % (8 * how->width);
}

static gboolean take_shuffled(Packed packed, const Shuffling *how, gsize total)
{
    const gsize shuffled = shuffled_of(how, total);
    g_autofree guint8 *rows = g_try_malloc(MIN(how->block, shuffled) + 1);

    for (gsize done = 0; done < shuffled; done += how->block) {
        const gsize bytes = MIN(how->block, shuffled - done);
        if (!rows || !take_block(&packed, how->method, rows, bytes))
            return FALSE;
        unshuffle(rows, packed.to + done, bytes, how->width);
    }
    return take_block(&packed, PLAIN, packed.to + shuffled, total - shuffled);
}

gssize unpack_bitshuffle(Packed packed, const unsigned options[5])
{
    Shuffling how;
    return take_shuffling(&packed, options, &how) && take_shuffled(packed, &how, how.total) ? (gssize)how.total : -1;
}

/* A place for each block would take memory that no budget has. */
enum { MOST_SECTIONS = 128 };

struct Sections {
    Shuffling how;
    gsize bytes;      /* that each gives, in whole blocks */
    guint32 starts[]; /* in the packed chunk, and then where the last one ends */
};

Sections *sections_find(Packed chunk, const unsigned options[5])
{
    const guint8 *begin = chunk.from;
    Shuffling how;

    if (chunk.size > G_MAXUINT32 || !take_shuffling(&chunk, options, &how) || how.total != chunk.room)
        return NULL;
    const gsize shuffled = shuffled_of(&how, how.total);
    const gsize each = ((how.total - 1) / how.block / MOST_SECTIONS + 1) * how.block,
                count = (how.total - 1) / each + 1;
    g_autofree Sections *sections = g_malloc(sizeof(Sections) + (count + 1) * sizeof(guint32));

    *sections = (Sections){how, each};
    for (gsize done = 0; done < how.total; done += how.block) {
        if (done % each == 0)
            sections->starts[done / each] = chunk.from - begin;
        if (done < shuffled && !pass_block(&chunk, how.method, MIN(how.block, shuffled - done)))
            return NULL;
    }
    if (!pass_block(&chunk, PLAIN, how.total - shuffled))
        return NULL;
    sections->starts[count] = chunk.from - begin;
    return g_steal_pointer(&sections);
}

Excerpt sections_around(const Sections *sections, gsize start, gsize end)
{
    const gsize first = start / sections->bytes, beyond = (end - 1) / sections->bytes + 1;

    return (Excerpt){.from = sections->starts[first],
                     .size = sections->starts[beyond] - sections->starts[first],
                     .to = first * sections->bytes,
                     .bytes = MIN(beyond * sections->bytes, sections->how.total) - first * sections->bytes};
}

gboolean unpack_excerpt(const Sections *sections, Excerpt excerpt, const guint8 *packed, guint8 *samples)
{
    return take_shuffled((Packed){packed + excerpt.from, excerpt.size, samples + excerpt.to, excerpt.bytes},
                         &sections->how, excerpt.bytes);
}
