/* The file of one slice: its tiles in order, and in a shard then their index. */
#include "io/files.h"
#include "io/read/codecs.h"
#include "io/shard.h"
#include "output.h"
#include "zarr.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zstd.h>

enum { LARGEST_TILE = 256, SMALLEST_LEVEL = 128, ALIGNMENT = 64 };

/* So many rows stay in a core's own cache until they are written. A whole row of tiles would not. */
enum { PLAIN_BAND = 64 };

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
        level->band_height = layout.compressed ? level->tile_height : MIN(level->tile_height, PLAIN_BAND);
        if (MAX(width, height) <= SMALLEST_LEVEL || layout.count == MOST_LEVELS)
            return layout;
    }
}

static gint64 tile_pitch(const Layout *layout, int level)
{
    return layout->levels[level].tile_width * layout->sample_bytes;
}

static gint64 tile_bytes(const Layout *layout, int level)
{
    return layout->levels[level].tile_height * tile_pitch(layout, level);
}

/* Of all its tiles, uncompressed. */
static gint64 plain_bytes(const Layout *layout, int level)
{
    return layout->levels[level].across * layout->levels[level].down * tile_bytes(layout, level);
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

enum { HEAD, INDEX, BAND, COMPRESSED, PARTS };

/* Where each part of the scratch ends. */
static void divide_scratch(const Layout *layout, gsize ends[PARTS])
{
    gsize sizes[PARTS] = {sizeof(Slice), index_bytes(layout, 0)};

    for (int level = 0; level < layout->count; level++) {
        const gsize tile = tile_bytes(layout, level), across = layout->levels[level].across;
        sizes[BAND] = MAX(sizes[BAND], across * layout->levels[level].band_height * tile_pitch(layout, level));
        sizes[COMPRESSED] = MAX(sizes[COMPRESSED], layout->compressed ? across * ZSTD_compressBound(tile) : 0);
    }
    for (int part = 0; part < PARTS; part++)
        ends[part] = (part ? ends[part - 1] : 0) + (sizes[part] + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

gsize slice_scratch(const Layout *layout)
{
    gsize ends[PARTS];

    divide_scratch(layout, ends);
    return ends[COMPRESSED];
}

Slice *slice_init(const Writing *writing)
{
    Slice *slice = writing->scratch;
    guint8 *scratch = writing->scratch;
    gsize ends[PARTS];

    slice->layout = zarr_layout(writing->task, writing->format);
    divide_scratch(&slice->layout, ends);
    slice->index = scratch + ends[HEAD];
    slice->band = scratch + ends[INDEX];
    slice->compressed = scratch + ends[BAND];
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

/* If row `y` is the last of a pair. It begins at `row`, and goes on `stride` bytes further for each tile. */
static void share_pair(Slice *slice, gint64 y, const guint8 *row, gint64 stride)
{
    const Level *level = &slice->layout.levels[slice->level];
    const int bytes = slice->layout.sample_bytes;

    if (slice->level + 1 == slice->layout.count || (y % 2 == 0 && y + 1 < level->height))
        return;
    for (gint64 tile = 0; tile < level->across; tile++) {
        const gint64 left = tile * level->tile_width, width = MIN(level->tile_width, level->width - left);
        const guint8 *lower = row + tile * stride, *upper = lower - y % 2 * level->tile_width * bytes;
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

/* Where the band holds its row `y` of that tile. */
static guint8 *band_row(const Slice *slice, gint64 tile, gint64 y)
{
    return slice->band +
           (tile * slice->layout.levels[slice->level].band_height + y) * tile_pitch(&slice->layout, slice->level);
}

/* Spreads bytes of the band's row `y`, from its `first` on, over the tiles. */
static void add_to_row(Slice *slice, gint64 y, gint64 first, const guint8 *from, gint64 bytes)
{
    const gint64 pitch = tile_pitch(&slice->layout, slice->level);

    for (gint64 tile = first / pitch, x = first % pitch; bytes > 0; x = 0, tile++) {
        const gint64 now = MIN(bytes, pitch - x);
        memcpy(band_row(slice, tile, y) + x, from, now);
        from += now;
        bytes -= now;
    }
}

/* What overhangs the right edge is the fill value. */
static void pad_rows(Slice *slice, gint64 rows)
{
    const Level *level = &slice->layout.levels[slice->level];
    const gint64 over = (level->across * level->tile_width - level->width) * slice->layout.sample_bytes;

    for (gint64 y = 0; over > 0 && y < rows; y++)
        memset(band_row(slice, level->across - 1, y + 1) - over, 0, over);
}

/* Each tile has a fixed place. What overhangs the lower edge is never written, and so reads as zeros. */
static int write_plain(const Slice *slice, int file, gint64 top, gint64 rows)
{
    const Layout *layout = &slice->layout;
    const Level *level = &layout->levels[slice->level];
    const gint64 size = tile_bytes(layout, slice->level), pitch = tile_pitch(layout, slice->level);
    int code = 0;

    for (gint64 tile = 0; tile < level->across && code == 0; tile++) {
        const gint64 number = top / level->tile_height * level->across + tile;
        code =
            write_all(file, band_row(slice, tile, 0), rows * pitch, number * size + top % level->tile_height * pitch);
    }
    return code;
}

static int write_compressed(Slice *slice, int file, gint64 top, gint64 rows)
{
    const Layout *layout = &slice->layout;
    const Level *level = &layout->levels[slice->level];
    const gsize plain = tile_bytes(layout, slice->level);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    gint64 used = 0;

    if (!zstd)
        return ENOMEM;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    for (gint64 tile = 0; tile < level->across && used >= 0; tile++) {
        memset(band_row(slice, tile, rows), 0, (level->tile_height - rows) * tile_pitch(layout, slice->level));
        const gsize size =
            ZSTD_compress2(zstd, slice->compressed + used, ZSTD_compressBound(plain), band_row(slice, tile, 0), plain);
        if (layout->sharded)
            shard_set_entry(slice->index, top / level->tile_height * level->across + tile,
                            (ShardEntry){slice->written + used, size});
        used = ZSTD_isError(size) ? -1 : used + (gint64)size;
    }
    ZSTD_freeCCtx(zstd);
    if (used < 0)
        return ENOMEM;
    slice->written += used;
    return write_all(file, slice->compressed, used, slice->written - used);
}

static char *draft_path(const Writing *writing, const Slice *slice)
{
    return g_strdup_printf("%s-%d-%ld", writing->file->temporary, slice->level, slice->z);
}

/* The draft's path. A killed run may have left a file there, which is removed before the `first` bytes. */
static char *own_draft(const Writing *writing, const Slice *slice, gboolean first)
{
    char *draft = draft_path(writing, slice);

    if (first)
        g_unlink(draft);
    return draft;
}

/* The band has that many rows of the slice, from `top` on. Opens `file` unless it is open. */
static int write_band(const Writing *writing, Slice *slice, int *file, gint64 top, gint64 rows)
{
    if (*file < 0) {
        g_autofree char *draft = own_draft(writing, slice, top == 0);
        *file = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    }
    if (*file < 0)
        return errno;
    pad_rows(slice, rows);
    return slice->layout.compressed ? write_compressed(slice, *file, top, rows) : write_plain(slice, *file, top, rows);
}

static void index_plain(Slice *slice)
{
    const gint64 size = tile_bytes(&slice->layout, slice->level);

    slice->written = plain_bytes(&slice->layout, slice->level);
    for (gint64 tile = 0; slice->layout.sharded && tile < slice->written / size; tile++)
        shard_set_entry(slice->index, tile, (ShardEntry){tile * size, size});
}

static int name_file(const Writing *writing, Slice *slice)
{
    const gint64 index = index_bytes(&slice->layout, slice->level);
    g_autofree char *path = slice_path(&slice->layout, writing->file->temporary, slice->level, slice->z);
    g_autofree char *folder = g_path_get_dirname(path), *draft = draft_path(writing, slice);

    if (!slice->layout.compressed)
        index_plain(slice);
    if (index > 0)
        append_crc32c(slice->index, index - CRC_BYTES);
    const int code = write_into(draft, slice->index, index, slice->written, bf_share(writing->task)->sync);
    if (code != 0 || g_mkdir_with_parents(folder, 0777) != 0 || g_rename(draft, path) != 0)
        return code ? code : errno;
    return output_sync_names(writing->task, path);
}

int slice_add(const Writing *writing, Slice *slice, const void *samples, gint64 bytes)
{
    const Level *level = &slice->layout.levels[slice->level];
    const gint64 row = level->width * slice->layout.sample_bytes;
    int code = 0, file = -1;

    for (gint64 done = 0, now; done < bytes && code == 0; done += now) {
        const gint64 y = slice->taken / row, x = slice->taken % row;
        const gint64 within = y % level->tile_height % level->band_height;
        now = MIN(bytes - done, row - x);
        add_to_row(slice, within, x, (const guint8 *)samples + done, now);
        slice->taken += now;
        if (x + now < row)
            break;
        /* Now, while the rows are in the nearest cache. */
        share_pair(slice, y, band_row(slice, 0, within), band_row(slice, 1, 0) - slice->band);
        if (within + 1 == level->band_height || (y + 1) % level->tile_height == 0 || y + 1 == level->height)
            code = write_band(writing, slice, &file, y - within, within + 1);
    }
    if (file >= 0 && close(file) != 0 && code == 0)
        code = errno;
    return code == 0 && slice->taken == row * level->height ? name_file(writing, slice) : code;
}

gsize slice_packed_bytes(const Layout *layout)
{
    return plain_bytes(layout, 0) + shares_bytes(layout, 0);
}

int slice_add_packed(const Writing *writing, Slice *slice, const void *packed, gint64 bytes)
{
    const gint64 plain = plain_bytes(&slice->layout, 0), first = slice->taken, stored = CLAMP(plain - first, 0, bytes);
    g_autofree char *draft = stored ? own_draft(writing, slice, first == 0) : NULL;
    const int code = stored ? write_into(draft, packed, stored, first, FALSE) : 0;

    if (stored < bytes)
        memcpy((char *)slice->shares + first + stored - plain, (const char *)packed + stored, bytes - stored);
    slice->taken += bytes;
    return code == 0 && slice->taken == (gint64)slice_packed_bytes(&slice->layout) ? name_file(writing, slice) : code;
}

/* NULL unless it is whole. Only the pages that tell this are read. */
static GMappedFile *map_slice(const Layout *layout, const char *volume, int level, gint64 z)
{
    g_autofree char *path = slice_path(layout, volume, level, z);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const gsize size = file ? g_mapped_file_get_length(file) : 0, index = index_bytes(layout, level);
    const gsize plain = plain_bytes(layout, level);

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
    for (gint64 y = 0; y < level->height; y++) {
        const gint64 first = y / level->tile_height * level->across, within = y % level->tile_height;
        for (gint64 tile = 0; layout->compressed && within == 0 && tile < level->across; tile++) {
            const ShardEntry entry = layout->sharded ? shard_entry(bytes + end, first + tile) : (ShardEntry){0, end};
            if (entry.offset > end || entry.size > end - entry.offset ||
                unpack_zstd((Packed){bytes + entry.offset, entry.size, band_row(slice, tile, 0), plain}) != plain)
                return ENODATA;
        }
        const guint8 *tiles = layout->compressed ? slice->band : bytes + first * plain;
        share_pair(slice, y, tiles + within * tile_pitch(layout, slice->level), plain);
    }
    return 0;
}
