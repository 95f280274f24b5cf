/* The file of one slice: its tiles in order, and in a shard then their index. */
#include "io/files.h"
#include "io/read/codecs.h"
#include "io/shard.h"
#include "output.h"
#include "zarr.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <zstd.h>

enum { LARGEST_TILE = 256, SMALLEST_LEVEL = 128, ALIGNMENT = 64 };

/* Tiles of one size that overhang the edge least. */
static void cut_side(gint64 side, gboolean sharded, gint64 *tile, gint64 *count)
{
    const gint64 tiles = sharded ? (side - 1) / LARGEST_TILE + 1 : 1;

    *tile = tiles == 1 ? side : ((side - 1) / (2 * tiles) + 1) * 2;
    *count = (side - 1) / *tile + 1;
}

Layout zarr_layout(BfTask *task, const ImageFormat *format)
{
    Layout layout = {.sharded = bf_int(task, "ome-zarr-version") == OME_ZARR_05,
                     .compressed = bf_int(task, "zarr-compression") == ZARR_ZSTD,
                     .sample_bytes = format->bits / 8};

    for (gint64 width = format->width, height = format->height; TRUE;
         width = (width + 1) / 2, height = (height + 1) / 2) {
        Level *level = &layout.levels[layout.count++];
        *level = (Level){.width = width, .height = height};
        cut_side(width, layout.sharded, &level->tile_width, &level->across);
        cut_side(height, layout.sharded, &level->tile_height, &level->down);
        if (MAX(width, height) <= SMALLEST_LEVEL || layout.count == MOST_LEVELS)
            return layout;
    }
}

static gint64 tile_bytes(const Layout *layout, int level)
{
    return layout->levels[level].tile_width * layout->levels[level].tile_height * layout->sample_bytes;
}

static gint64 index_bytes(const Layout *layout, int level)
{
    return layout->sharded ? layout->levels[level].across * layout->levels[level].down * SHARD_ENTRY + CRC_BYTES : 0;
}

gsize shares_bytes(const Layout *layout, int level)
{
    const Level *next = &layout->levels[level + 1];
    return level + 1 < layout->count ? next->width * next->height * sizeof(float) : 0;
}

enum { HEAD, SHARES, INDEX, BAND, PACKED, PARTS };

/* Where each part of the scratch ends. */
static void divide_scratch(const Layout *layout, gsize ends[PARTS])
{
    gsize sizes[PARTS] = {sizeof(Slice), shares_bytes(layout, 0), index_bytes(layout, 0)};

    for (int level = 0; level < layout->count; level++) {
        const gsize tile = tile_bytes(layout, level), across = layout->levels[level].across;
        sizes[BAND] = MAX(sizes[BAND], across * tile);
        sizes[PACKED] = MAX(sizes[PACKED], layout->compressed ? across * ZSTD_compressBound(tile) : 0);
    }
    for (int part = 0; part < PARTS; part++)
        ends[part] = (part ? ends[part - 1] : 0) + (sizes[part] + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

gsize slice_scratch(const Layout *layout)
{
    gsize ends[PARTS];

    divide_scratch(layout, ends);
    return ends[PACKED];
}

Slice *slice_init(const Writing *writing)
{
    Slice *slice = writing->scratch;
    guint8 *scratch = writing->scratch;
    gsize ends[PARTS];

    slice->layout = zarr_layout(writing->task, writing->format);
    divide_scratch(&slice->layout, ends);
    slice->shares = (void *)(scratch + ends[HEAD]);
    slice->index = scratch + ends[SHARES];
    slice->band = scratch + ends[INDEX];
    slice->packed = scratch + ends[BAND];
    return slice;
}

void slice_begin(Slice *slice, int level, gint64 z)
{
    slice->level = level;
    slice->z = z;
    slice->taken = slice->written = 0;
}

char *slice_path(const Layout *layout, const char *volume, int level, gint64 z)
{
    return g_strdup_printf("%s/%d/%s%ld/0/0", volume, level, layout->sharded ? "c/" : "", z);
}

static inline float sample_at(const void *row, gint64 x, int bytes)
{
    return bytes == 4   ? ((const float *)row)[x]
           : bytes == 2 ? (float)((const guint16 *)row)[x]
                        : (float)((const guint8 *)row)[x];
}

/* An eighth of each sum of 2 x 2. At an odd edge the samples count twice, which gives the mean of those present. */
static inline void share_rows(const void *upper, const void *lower, gint64 width, int bytes, float *restrict shares)
{
    for (gint64 x = 0; x < width / 2; x++)
        shares[x] = ((sample_at(upper, 2 * x, bytes) + sample_at(lower, 2 * x, bytes)) +
                     (sample_at(upper, 2 * x + 1, bytes) + sample_at(lower, 2 * x + 1, bytes))) *
                    0.125F;
    if (width % 2)
        shares[width / 2] = (sample_at(upper, width - 1, bytes) + sample_at(lower, width - 1, bytes)) * 0.25F;
}

/* If the band's row `y`, counted in the slice, is the last of a pair. */
static void share_pair(Slice *slice, gint64 y)
{
    const Level *level = &slice->layout.levels[slice->level];
    const int bytes = slice->layout.sample_bytes;
    const gint64 pitch = level->tile_width * bytes, within = y % level->tile_height;

    if (slice->level + 1 == slice->layout.count || (y % 2 == 0 && y + 1 < level->height))
        return;
    for (gint64 tile = 0; tile < level->across; tile++) {
        const gint64 left = tile * level->tile_width, width = MIN(level->tile_width, level->width - left);
        const guint8 *lower = slice->band + (tile * level->tile_height + within) * pitch,
                     *upper = lower - y % 2 * pitch;
        float *shares = slice->shares + y / 2 * level[1].width + left / 2;
        /* With a constant size, the compiler makes a vector loop of each. */
        if (bytes == 4)
            share_rows(upper, lower, width, 4, shares);
        else if (bytes == 2)
            share_rows(upper, lower, width, 2, shares);
        else
            share_rows(upper, lower, width, 1, shares);
    }
}

/* What overhangs the edges is the fill value. */
static void pad_band(Slice *slice, gint64 band)
{
    const Level *level = &slice->layout.levels[slice->level];
    const gint64 bytes = slice->layout.sample_bytes, pitch = level->tile_width * bytes;
    const gint64 rows = MIN(level->tile_height, level->height - band * level->tile_height);
    const gint64 over = (level->across * level->tile_width - level->width) * bytes;

    for (gint64 tile = 0; tile < level->across; tile++)
        memset(slice->band + (tile * level->tile_height + rows) * pitch, 0, (level->tile_height - rows) * pitch);
    for (gint64 y = 0; over > 0 && y < rows; y++)
        memset(slice->band + ((level->across - 1) * level->tile_height + y + 1) * pitch - over, 0, over);
}

/* Enters the tiles in the index, and returns the bytes that they take; or -1 for lack of memory. */
static gint64 pack_band(Slice *slice, gint64 band)
{
    const Layout *layout = &slice->layout;
    const gint64 across = layout->levels[slice->level].across;
    const gsize plain = tile_bytes(layout, slice->level);
    ZSTD_CCtx *zstd = layout->compressed ? ZSTD_createCCtx() : NULL;
    gint64 used = layout->compressed && !zstd ? -1 : 0;

    if (zstd) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    }
    for (gint64 tile = 0; tile < across && used >= 0; tile++) {
        const gsize size = zstd ? ZSTD_compress2(zstd, slice->packed + used, ZSTD_compressBound(plain),
                                                 slice->band + tile * plain, plain)
                                : plain;
        if (layout->sharded)
            shard_set_entry(slice->index, band * across + tile, (ShardEntry){slice->written + used, size});
        used = ZSTD_isError(size) ? -1 : used + (gint64)size;
    }
    ZSTD_freeCCtx(zstd);
    return used;
}

static int name_file(const Writing *writing, Slice *slice, const char *draft)
{
    const gint64 index = index_bytes(&slice->layout, slice->level);
    g_autofree char *path = slice_path(&slice->layout, writing->file->temporary, slice->level, slice->z);
    g_autofree char *folder = g_path_get_dirname(path);

    if (index > 0)
        append_crc32c(slice->index, index - CRC_BYTES);
    const int code = write_into(draft, slice->index, index, slice->written, bf_share(writing->task)->sync);
    if (code != 0 || g_mkdir_with_parents(folder, 0777) != 0 || g_rename(draft, path) != 0)
        return code ? code : errno;
    return output_sync_names(writing->task, path);
}

static int write_band(const Writing *writing, Slice *slice, gint64 band)
{
    g_autofree char *draft = g_strdup_printf("%s-%d-%ld", writing->file->temporary, slice->level, slice->z);

    pad_band(slice, band);
    const gint64 bytes = pack_band(slice, band);
    if (bytes < 0)
        return ENOMEM;
    if (band == 0)
        g_unlink(draft);
    const int code =
        write_into(draft, slice->layout.compressed ? slice->packed : slice->band, bytes, slice->written, FALSE);
    slice->written += bytes;
    return code || band + 1 < slice->layout.levels[slice->level].down ? code : name_file(writing, slice, draft);
}

/* Spreads bytes of row `y`, from its `first` on, over the band's tiles. */
static void add_to_row(Slice *slice, gint64 y, gint64 first, const guint8 *from, gint64 bytes)
{
    const Level *level = &slice->layout.levels[slice->level];
    const gint64 pitch = level->tile_width * slice->layout.sample_bytes;
    guint8 *row = slice->band + (first / pitch * level->tile_height + y % level->tile_height) * pitch;

    for (gint64 x = first % pitch; bytes > 0; x = 0, row += level->tile_height * pitch) {
        const gint64 now = MIN(bytes, pitch - x);
        memcpy(row + x, from, now);
        from += now;
        bytes -= now;
    }
}

int slice_add(const Writing *writing, Slice *slice, const void *samples, gint64 bytes)
{
    const Level *level = &slice->layout.levels[slice->level];
    const gint64 row = level->width * slice->layout.sample_bytes;
    int code = 0;

    for (gint64 done = 0, now; done < bytes && code == 0; done += now) {
        const gint64 y = slice->taken / row, x = slice->taken % row;
        now = MIN(bytes - done, row - x);
        add_to_row(slice, y, x, (const guint8 *)samples + done, now);
        slice->taken += now;
        if (x + now < row)
            break;
        /* Now, while the rows are in the nearest cache. */
        share_pair(slice, y);
        if ((y + 1) % level->tile_height == 0 || y + 1 == level->height)
            code = write_band(writing, slice, y / level->tile_height);
    }
    return code;
}

/* NULL unless it is whole. Only the pages that tell this are read. */
static GMappedFile *map_slice(const Layout *layout, const char *volume, int level, gint64 z)
{
    g_autofree char *path = slice_path(layout, volume, level, z);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const gsize size = file ? g_mapped_file_get_length(file) : 0, index = index_bytes(layout, level);
    const gsize plain = layout->levels[level].across * layout->levels[level].down * tile_bytes(layout, level);

    if (size <= index)
        return NULL;
    const guint8 *bytes = (const guint8 *)g_mapped_file_get_contents(file);
    const gboolean whole = !layout->compressed ? size == plain + index
                           : layout->sharded   ? has_crc32c(bytes + size - index, index - CRC_BYTES)
                                               : ZSTD_findFrameCompressedSize(bytes, size) == size;
    return whole ? g_steal_pointer(&file) : NULL;
}

gboolean slice_is_whole(const Layout *layout, const char *volume, int level, gint64 z)
{
    g_autoptr(GMappedFile) file = map_slice(layout, volume, level, z);
    return file != NULL;
}

int slice_load(const Writing *writing, Slice *slice)
{
    const Layout *layout = &slice->layout;
    const Level *level = &layout->levels[slice->level];
    const gint64 plain = tile_bytes(layout, slice->level);
    g_autoptr(GMappedFile) file = map_slice(layout, writing->file->temporary, slice->level, slice->z);

    if (!file)
        return ENODATA;
    const guint8 *bytes = (const guint8 *)g_mapped_file_get_contents(file);
    const gsize end = g_mapped_file_get_length(file) - index_bytes(layout, slice->level);
    for (gint64 tile = 0; tile < level->across * level->down; tile++) {
        const ShardEntry entry = !layout->compressed ? (ShardEntry){tile * plain, plain}
                                 : layout->sharded   ? shard_entry(bytes + end, tile)
                                                     : (ShardEntry){0, end};
        guint8 *to = slice->band + tile % level->across * plain;
        if (!layout->compressed)
            memcpy(to, bytes + entry.offset, plain);
        else if (entry.offset > end || entry.size > end - entry.offset ||
                 unpack_zstd((Packed){bytes + entry.offset, entry.size, to, plain}) != plain)
            return ENODATA;
        const gint64 top = tile / level->across * level->tile_height,
                     bottom = MIN(top + level->tile_height, level->height);
        for (gint64 y = top; (tile + 1) % level->across == 0 && y < bottom; y++)
            share_pair(slice, y);
    }
    return 0;
}
