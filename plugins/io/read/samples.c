#include "samples.h"

#include <math.h>

static gboolean is_whole_bytes(Stored stored)
{
    return stored.bits == 8 || stored.bits == 16 || stored.bits == 32 || stored.bits == 64;
}

gboolean stored_is_supported(Stored stored)
{
    if (stored.kind == UNSIGNED && stored.bits >= 1 && stored.bits < 16)
        return TRUE;
    return is_whole_bytes(stored) && (stored.kind != FLOATING || stored.bits > 8);
}

BfSample stored_sample(Stored stored)
{
    if (stored.kind == FLOATING || stored.bits > 32)
        return BF_F32;
    if (stored.bits <= 8)
        return stored.kind == SIGNED ? BF_I8 : BF_U8;
    if (stored.bits <= 16)
        return stored.kind == SIGNED ? BF_I16 : BF_U16;
    return stored.kind == SIGNED ? BF_I32 : BF_U32;
}

gboolean stored_is(Stored stored, BfSample sample)
{
    return stored_sample(stored) == sample && stored.bits == 8 * bf_sample_size(sample) &&
           (!stored.swapped || stored.bits == 8);
}

gsize stored_bytes(Stored stored, gint64 count)
{
    return (count * stored.bits + 7) / 8;
}

static guint64 bits_at(const guint8 *from, Stored stored, gint64 index)
{
    const gboolean big_endian = (G_BYTE_ORDER == G_BIG_ENDIAN) != (stored.swapped != 0);
    const int bytes = stored.bits / 8;
    guint64 bits = 0;

    if (!is_whole_bytes(stored)) {
        const gint64 start = index * stored.bits, end = start + stored.bits;
        for (gint64 byte = start / 8; byte < (end + 7) / 8; byte++)
            bits = bits << 8 | from[byte];
        return bits >> (-end & 7) & ((1U << stored.bits) - 1);
    }
    for (int byte = 0; byte < bytes; byte++)
        bits = bits << 8 | from[index * bytes + (big_endian ? byte : bytes - 1 - byte)];
    return bits;
}

static float from_half(guint64 bits)
{
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                      : ldexpf((float)(exponent ? fraction + 1024 : fraction), MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static float value_of(guint64 bits, Stored stored)
{
    const union {
        guint32 bits;
        float value;
    } single = {(guint32)bits};
    const union {
        guint64 bits;
        double value;
    } twice = {bits};
    const guint64 sign = (guint64)1 << (stored.bits - 1);

    if (stored.kind == FLOATING)
        return stored.bits == 16 ? from_half(bits) : stored.bits == 32 ? single.value : (float)twice.value;
    return stored.kind == SIGNED ? (float)(gint64)((bits ^ sign) - sign) : (float)bits;
}

/* Big-endian frames are common enough for loops that the compiler can vectorise. */
static void copy_swapped(const void *from, void *to, gint64 count, int bits)
{
    memmove(to, from, count * bits / 8);
    for (gint64 i = 0; bits == 16 && i < count; i++)
        ((guint16 *)to)[i] = GUINT16_SWAP_LE_BE(((guint16 *)to)[i]);
    for (gint64 i = 0; bits == 32 && i < count; i++)
        ((guint32 *)to)[i] = GUINT32_SWAP_LE_BE(((guint32 *)to)[i]);
}

void decode_samples(const void *from, Stored stored, gint64 first, gint64 stride, gint64 count, void *to,
                    BfSample sample)
{
    if (stride == 1 && stored_is((Stored){stored.kind, stored.bits, FALSE}, sample)) {
        from = (const char *)from + stored_bytes(stored, first);
        if (stored.swapped)
            copy_swapped(from, to, count, stored.bits);
        else
            memcpy(to, from, stored_bytes(stored, count));
        return;
    }
    for (gint64 i = 0; i < count; i++) {
        const guint64 bits = bits_at(from, stored, first + i * stride);
        if (sample == BF_F32)
            ((float *)to)[i] = value_of(bits, stored);
        else if (bf_sample_size(sample) == 1)
            ((guint8 *)to)[i] = (guint8)bits;
        else if (bf_sample_size(sample) == 2)
            ((guint16 *)to)[i] = (guint16)bits;
        else
            ((guint32 *)to)[i] = (guint32)bits;
    }
}

Stored stored_of_bitdepth(gint64 bitdepth)
{
    /* UFO's dumps hold the codes 1, 3 and 7 in their place. */
    if (bitdepth == 8 || bitdepth == 1)
        return (Stored){UNSIGNED, 8, FALSE};
    if (bitdepth == 16 || bitdepth == 3)
        return (Stored){UNSIGNED, 16, FALSE};
    return (Stored){FLOATING, bitdepth == 32 || bitdepth == 7 ? 32 : 0, FALSE};
}

void require_bitdepth(BfTask *task, const char *property)
{
    if (stored_of_bitdepth(bf_int(task, property)).bits == 0)
        bf_fail(task, BF_ERROR_PIPELINE, "%s=%ld must be 8, 16 or 32", property, bf_int(task, property));
}

void require_conversion(BfTask *task)
{
    if (!bf_int(task, "convert"))
        bf_fail(task, BF_ERROR_PIPELINE,
                "convert=false is not supported; samples keep their type up to the device anyway");
}
