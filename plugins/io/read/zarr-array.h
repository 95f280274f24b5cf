/* A Zarr array of version 2 or 3, as its metadata describes it. */
#pragma once

#include "codecs.h"
#include "reader.h"

enum { Z, Y, X, ZARR_AXES, MOST_CODECS = 4 };

typedef struct {
    char *folder;
    int rank; /* it may have further axes in front, of length 1, or lack Z */
    gint64 size[ZARR_AXES];
    gint64 shard[ZARR_AXES]; /* what one file holds */
    gint64 chunk[ZARR_AXES]; /* what is decoded as one */
    gboolean sharded, index_first, index_has_crc;
    gboolean prefixed; /* its files' names begin with c */
    char separator;
    Stored stored;
    guint8 fill[8]; /* a sample as it would be stored */
    int codec_count;
    Unpack codecs[MOST_CODECS]; /* in the order of packing */
} ZarrArray;

/* Reads the metadata that `file` names. It lives as long as the run; NULL if it refused the file. */
const ZarrArray *zarr_array_open(BfTask *task, InputFile *file);
