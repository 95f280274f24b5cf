/* An OME-Zarr image. It grows as a folder among the unfinished work, which is renamed when it is whole. */
#include "zarr.h"
#include "io/files.h"
#include "output.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Three planes are three slices here, not colours. */
static void describe(BfTask *task G_GNUC_UNUSED, ImageFormat *format)
{
    format->channels = 1;
}

/* Others add things to such a folder, like the labels of a segmentation. */
static void check_contents(BfTask *task, const char *path)
{
    static const char *const ours[] = {"zarr.json", ".zgroup", ".zattrs", NULL};
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    const gboolean marked = has_our_metadata(path);

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (!marked || !(g_strv_contains(ours, name) || g_ascii_string_to_signed(name, 10, 0, MOST_LEVELS, NULL, NULL)))
            bf_fail(task, BF_ERROR_OUTPUT,
                    "cannot replace %s: it holds %s, which Beamflow did not write; move or remove it first", path,
                    name);
}

static void check(BfTask *task, const char *path, const char *dataset G_GNUC_UNUSED)
{
    g_autofree char *inside = g_strconcat(path, "/", NULL);
    g_autoptr(GPtrArray) files = list_tree(inside);

    for (guint i = 0; i < files->len && !bf_failed(task); i++)
        if (bf_is_input(task, files->pdata[i]))
            bf_fail(task, BF_ERROR_PIPELINE, "%s holds an input of this run, so it cannot be an output", path);
    check_contents(task, path);
}

static double room(const Writing *writing)
{
    return zarr_layout(writing->task, writing->format).compressed ? 0 : 8.0 / 7;
}

static gsize memory(BfTask *task, const ImageFormat *format, gsize *kept)
{
    enum { ZSTD_STATE = 1 << 20 };
    const Layout layout = zarr_layout(task, format);

    *kept = pyramid_memory(&layout) + (layout.compressed ? ZSTD_STATE : 0);
    return slice_scratch(&layout);
}

static gboolean has_slices(const Layout *layout, const char *volume, int level, gint64 first, gint64 end)
{
    while (first < end && slice_is_whole(layout, volume, level, first))
        first++;
    return first == end;
}

static gboolean holds(const Writing *writing, Extent extent)
{
    const Layout layout = zarr_layout(writing->task, writing->format);
    const gint64 bytes = image_bytes(writing->format);

    return has_slices(&layout, writing->file->temporary, 0, extent.start / bytes,
                      (extent.start + extent.bytes) / bytes);
}

static gboolean is_whole(const Writing *writing)
{
    const Layout layout = zarr_layout(writing->task, writing->format);
    gboolean whole = has_our_metadata(writing->file->path);

    for (int level = 0; whole && level < layout.count; level++)
        whole = has_slices(&layout, writing->file->path, level, 0, level_depth(writing->file->images, level));
    return whole;
}

static int open_volume(const Writing *writing)
{
    writing->file->state = pyramid_new();
    return g_mkdir_with_parents(writing->file->temporary, 0777) == 0 ? 0 : errno;
}

static int close_volume(OutputFile *file)
{
    g_clear_pointer(&file->state, pyramid_free);
    return 0;
}

/* Each slice comes as that many `bytes`, which `add` takes. */
static int put_slices(const Writing *writing, Extent extent, const void *samples, gint64 bytes,
                      int (*add)(const Writing *writing, Slice *slice, const void *samples, gint64 bytes))
{
    Slice *slice = writing->scratch;
    int code = 0;

    for (gint64 done = 0, now; done < extent.bytes && code == 0; done += now) {
        const gint64 within = (extent.start + done) % bytes;
        if (within == 0) {
            slice_begin(slice_init(writing), 0, (extent.start + done) / bytes);
            code = pyramid_expect(writing, slice);
        }
        now = MIN(extent.bytes - done, bytes - within);
        code = code ? code : add(writing, slice, (const char *)samples + done, now);
        if (code == 0 && within + now == bytes)
            code = pyramid_add(writing, slice);
    }
    return code;
}

static int put(const Writing *writing, Extent extent, const void *samples)
{
    return put_slices(writing, extent, samples, image_bytes(writing->format), slice_add);
}

/* The host is short of time for tiles and means only if it does not compress. */
static gsize packed_bytes(BfTask *task, const ImageFormat *format)
{
    const Layout layout = zarr_layout(task, format);
    return layout.compressed ? 0 : slice_packed_bytes(&layout);
}

static void pack(BfTask *task, const ImageFormat *format, BfFrames *images, BfFrames *packed)
{
    const Level level = zarr_layout(task, format).levels[0];

    BF_LAUNCH(task, bf_kernel(task, bf_program(task, "io/zarr.cl", NULL), NULL),
              bf_grid(level.across * level.tile_width, level.down * level.tile_height, images->count),
              BF_AS_FRAMES(images), BF_AS_BUFFER(packed), BF_AS_LONG(packed->width / (gint64)sizeof(float)),
              BF_AS_INT(level.tile_width), BF_AS_INT(level.tile_height), BF_AS_INT(level.across),
              BF_AS_INT(level.down));
}

static int put_packed(const Writing *writing, Extent extent, const void *bytes)
{
    return put_slices(writing, extent, bytes, bf_in(writing->task, 0)->width, slice_add_packed);
}

/* The other share keeps its own name for the file if it can, in case this one is killed. */
static int adopt_slice(const Writing *writing, const Layout *layout, const char *other, int level, gint64 z)
{
    g_autofree char *from = slice_path(layout, other, level, z),
                    *to = slice_path(layout, writing->file->temporary, level, z);
    g_autofree char *folder = g_path_get_dirname(to);

    if (slice_is_whole(layout, writing->file->temporary, level, z) || (level > 0 && access(from, F_OK) != 0))
        return 0;
    g_unlink(to);
    if (g_mkdir_with_parents(folder, 0777) != 0 || (link(from, to) != 0 && g_rename(from, to) != 0))
        return errno;
    return output_sync_names(writing->task, to);
}

static int adopt(const Writing *writing, Extent extent, const OutputFile *other)
{
    const Layout layout = zarr_layout(writing->task, writing->format);
    const gint64 bytes = image_bytes(writing->format), first = extent.start / bytes, end = first + extent.bytes / bytes;
    int code = 0;

    for (int level = 0; level < layout.count; level++)
        for (gint64 z = first >> level; z < level_depth(end, level) && code == 0; z++)
            code = adopt_slice(writing, &layout, other->temporary, level, z);
    return code;
}

/* A folder cannot be renamed over another, so the old one steps aside first. */
static int commit(const Writing *writing)
{
    BfTask *task = writing->task;
    const OutputFile *file = writing->file;
    g_autofree char *old = g_strconcat(file->temporary, "-old", NULL);
    int code = pyramid_complete(writing);

    code = code ? code : write_metadata(writing);
    if (code != 0)
        return code;
    check_contents(task, file->path);
    if (bf_failed(task))
        return ECANCELED;
    remove_tree(old);
    if (g_rename(file->path, old) != 0 && errno != ENOENT)
        return errno;
    code = output_rename(task, file->temporary, file);
    if (code == 0)
        output_remove_folder(task, old);
    else
        g_rename(old, file->path);
    return code;
}

WRITER(zarr, .endings = (const char *const[]){".zarr", NULL}, .is_folder = TRUE, .describe = describe, .check = check,
       .room = room, .memory = memory, .holds = holds, .is_whole = is_whole, .open = open_volume, .put = put,
       .adopt = adopt, .commit = commit, .abort = close_volume, .packed_bytes = packed_bytes, .pack = pack,
       .put_packed = put_packed);
