/* OME-Zarr. Each slice of each level is one file, so that no two threads or shares ever write to the same. */
#pragma once

#include "writer.h"

/* The values of the properties. */
enum { OME_ZARR_04 = 4, OME_ZARR_05 = 5 };
enum { ZARR_PLAIN, ZARR_ZSTD };

enum { ZSTD_LEVEL = 1, MOST_LEVELS = 40 };

/* A slice is cut into tiles, which are Zarr's chunks. A band is the rows that are gathered and then
 * written together. For compression, that is a whole row of tiles. */
typedef struct {
    gint64 width, height;
    gint64 tile_width, tile_height; /* even, if there are several along that axis */
    gint64 across, down;
    gint64 band_height; /* even, unless it is that of a tile */
} Level;

typedef struct {
    gboolean sharded; /* as in version 0.5. In 0.4 a slice is one tile */
    gboolean compressed;
    int sample_bytes;
    int count;
    Level levels[MOST_LEVELS];
} Layout;

/* The slices of a level. */
static inline gint64 level_depth(gint64 images, int level)
{
    return ((images - 1) >> level) + 1;
}

/* zarr-slice.c: one of the files. Functions return 0 or an errno. */

Layout zarr_layout(BfTask *task, const ImageFormat *format);

/* A slice on its way to the disk or back. It lies at the start of its scratch. */
typedef struct {
    Layout layout;
    int level;
    gint64 z;
    gint64 taken, written; /* bytes of samples, and of the file */
    float *shares;         /* what it adds to each mean of the next level; the pyramid lends this */
    guint8 *index, *band, *compressed;
} Slice;

/* Of the means of a level's next one. */
gsize shares_bytes(const Layout *layout, int level);
gsize slice_scratch(const Layout *layout);
char *slice_path(const Layout *layout, const char *volume, int level, gint64 z);
/* Whether the file is there, and not cut short. */
gboolean slice_is_whole(const Layout *layout, const char *volume, int level, gint64 z);

Slice *slice_init(const Writing *writing);
void slice_begin(Slice *slice, int level, gint64 z);
/* Takes the next samples. With the last, the file gets its name and `shares` is complete. */
int slice_add(const Writing *writing, Slice *slice, const void *samples, gint64 bytes);
/* The same for the next bytes of a packed slice: its uncompressed tiles, and then its shares. */
int slice_add_packed(const Writing *writing, Slice *slice, const void *packed, gint64 bytes);
gsize slice_packed_bytes(const Layout *layout);
/* Fills `shares` from the file. */
int slice_load(const Writing *writing, Slice *slice);

/* zarr-pyramid.c: the smaller levels. */

void *pyramid_new(void);
void pyramid_free(void *pyramid);
/* The bytes that it keeps for each thread. */
gsize pyramid_memory(const Layout *layout);
/* A thread begins a full-size slice, which gets its `shares`. */
int pyramid_expect(const Writing *writing, Slice *slice);
/* It has written that slice: writes all smaller ones that lacked only this. */
int pyramid_add(const Writing *writing, Slice *slice);
/* Makes those whose two halves never met in this process, from the files. */
int pyramid_complete(const Writing *writing);

/* zarr-metadata.c */

int write_metadata(const Writing *writing);
/* Whether write_metadata() has described that folder. */
gboolean has_our_metadata(const char *volume);
