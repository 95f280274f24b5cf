/* Compressed bytes, as TIFF's strips and the chunks of HDF5 and Zarr hold them. Many threads may call these. */
#pragma once

#include <glib.h>

typedef struct {
    const guint8 *from;
    gsize size;
    guint8 *to;
    gsize room;
} Packed;

/* Each returns the number of bytes that it made, or -1 if the input is damaged or needs more room. */
typedef gssize (*Unpack)(Packed packed);

/* A whole zlib stream, whose checksum must be right. */
gssize unpack_deflate(Packed packed);
gssize unpack_gzip(Packed packed);
/* Only checks the sum at the end. */
gssize unpack_crc32c(Packed packed);
gssize unpack_zstd(Packed packed);
gssize unpack_blosc(Packed packed);
