#include "codecs.h"
#include "io/shard.h"

#include <blosc.h>
#include <libdeflate.h>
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
