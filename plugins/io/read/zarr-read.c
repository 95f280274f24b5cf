/* The images of a Zarr array. The file that `read` knows is its metadata. */
#include "io/files.h"
#include "io/shard.h"
#include "zarr-array.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static gsize chunk_bytes(const ZarrArray *array)
{
    return stored_bytes(array->stored, array->chunk[Z] * array->chunk[Y] * array->chunk[X]);
}

/* Samples that do not compress grow a little. */
static gsize chunk_room(const ZarrArray *array)
{
    return chunk_bytes(array) + (array->codec_count ? chunk_bytes(array) / 8 + 1024 : 0);
}

static gsize index_bytes(const ZarrArray *array)
{
    gsize bytes = array->sharded ? SHARD_ENTRY : 0;

    for (int axis = Z; axis <= X; axis++)
        bytes *= array->shard[axis] / array->chunk[axis];
    return bytes + (array->index_has_crc ? CRC_BYTES : 0);
}

static void index_zarr(BfTask *task, InputFile *file, int descriptor G_GNUC_UNUSED)
{
    const ZarrArray *array = zarr_array_open(task, file);

    if (!array)
        return;
    g_autofree char *inside = g_strconcat(array->folder, "/", NULL);
    g_autoptr(GPtrArray) paths = list_tree(inside);
    for (guint i = 0; i < paths->len; i++)
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            bf_claim_input(task, paths->pdata[i]);

    Page page = {array->size[X],
                 array->size[Y],
                 1,
                 array->stored,
                 .cheap_rows = array->chunk[Y] <= MAX(16, array->size[Y] / 16),
                 .offset = -1,
                 .stack = array,
                 .chunk_images = array->chunk[Z],
                 .chunk_rows = array->chunk[Y]};
    for (; page.place < array->size[Z]; page.place++)
        g_array_append_val(file->pages, page);
    file->scratch = chunk_room(array) * (array->codec_count ? 2 : 1) + index_bytes(array);
}

/* The file that a thread has open. */
typedef struct {
    BfTask *task;
    const ZarrArray *array;
    char *path;
    int descriptor; /* -1 if it is absent */
    guint64 size;
    guint8 *index;
} Shard;

static void close_shard(Shard *shard)
{
    if (shard->descriptor >= 0)
        close(shard->descriptor);
    shard->descriptor = -1;
    g_clear_pointer(&shard->path, g_free);
}

static char *shard_path(const ZarrArray *array, const gint64 corner[ZARR_AXES])
{
    GString *path = g_string_new(array->folder);

    g_string_append(path, array->prefixed ? "/c" : "/");
    for (int axis = ZARR_AXES - array->rank; axis <= X; axis++) {
        if (array->prefixed || axis > ZARR_AXES - array->rank)
            g_string_append_c(path, array->separator);
        g_string_append_printf(path, "%ld", axis < 0 ? 0 : corner[axis] / array->shard[axis]);
    }
    return g_string_free(path, FALSE);
}

static void read_index(Shard *shard)
{
    const ZarrArray *array = shard->array;
    const gsize bytes = index_bytes(array);
    const gint64 offset = array->index_first || shard->size < bytes ? 0 : (gint64)(shard->size - bytes);

    shard->index = read_buffer(shard->task, ROW_BUFFER, bytes);
    if (shard->index && read_bytes(shard->task, shard->path, shard->descriptor, shard->index, bytes, offset) &&
        array->index_has_crc && !has_crc32c(shard->index, bytes - CRC_BYTES))
        bf_fail(shard->task, BF_ERROR_INPUT, "%s: damaged or cut short: its index fails the checksum", shard->path);
}

static void open_shard(Shard *shard, const gint64 corner[ZARR_AXES])
{
    g_autofree char *path = shard_path(shard->array, corner);
    struct stat status;

    if (g_strcmp0(path, shard->path) == 0)
        return;
    close_shard(shard);
    shard->path = g_steal_pointer(&path);
    shard->descriptor = open(shard->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (shard->descriptor < 0 && errno == ENOENT)
        return;
    if (shard->descriptor < 0 || fstat(shard->descriptor, &status) != 0) {
        bf_fail(shard->task, BF_ERROR_INPUT, "%s: %s", shard->path, g_strerror(errno));
        return;
    }
    shard->size = status.st_size;
    if (shard->array->sharded)
        read_index(shard);
}

static ShardEntry find_chunk(const Shard *shard, const gint64 corner[ZARR_AXES])
{
    const ZarrArray *array = shard->array;
    gint64 number = 0;

    if (shard->descriptor < 0)
        return (ShardEntry){G_MAXUINT64, G_MAXUINT64};
    for (int axis = Z; axis <= X; axis++)
        number =
            number * (array->shard[axis] / array->chunk[axis]) + corner[axis] % array->shard[axis] / array->chunk[axis];
    return array->sharded ? shard_entry(shard->index, number) : (ShardEntry){0, shard->size};
}

/* The samples of the chunk that begins at `corner`. NULL if it is absent, or the task has failed. */
static const guint8 *load_chunk(Shard *shard, const gint64 corner[ZARR_AXES])
{
    BfTask *task = shard->task;
    const ZarrArray *array = shard->array;
    const gsize room = chunk_room(array);
    guint8 *buffers[] = {read_buffer(task, PIECE_BUFFER, room),
                         array->codec_count ? read_buffer(task, SPARE_BUFFER, room) : NULL};
    int current = 0;

    open_shard(shard, corner);
    if (bf_failed(task))
        return NULL;
    const ShardEntry entry = find_chunk(shard, corner);
    if (entry.offset == G_MAXUINT64 && entry.size == G_MAXUINT64) {
        bf_warn_as(
            task, "chunks-missing",
            "%s lacks chunks, which read as its fill value; that is right unless it was written or copied only in part",
            array->folder);
        return NULL;
    }
    gssize size = entry.size <= room && entry.offset <= shard->size ? (gssize)entry.size : -1;
    if (size >= 0 && !read_bytes(task, shard->path, shard->descriptor, buffers[0], size, (gint64)entry.offset))
        return NULL;
    for (int i = array->codec_count; i-- > 0 && size >= 0; current = !current)
        size = array->codecs[i]((Packed){buffers[current], size, buffers[!current], room});
    if (size == (gssize)chunk_bytes(array))
        return buffers[current];
    bf_fail(task, BF_ERROR_INPUT, "%s: damaged or cut short: a chunk does not decode to its %zu bytes", shard->path,
            chunk_bytes(array));
    return NULL;
}

/* Those of `count` evenly spaced indices that lie in one chunk: from the n-th up to `end`. */
typedef struct {
    gint64 first, step, count;
    gint64 n, end, corner;
} Walk;

static gboolean next_chunk(Walk *walk, gint64 chunk)
{
    walk->n = walk->end;
    walk->corner = (walk->first + walk->n * walk->step) / chunk * chunk;
    walk->end = MIN((walk->corner + chunk - 1 - walk->first) / walk->step + 1, walk->count);
    return walk->n < walk->count;
}

static void copy_chunk(const ZarrArray *array, const guint8 *samples, const Walk *z, const Walk *y, gint64 left,
                       const Rows *rows)
{
    const gint64 width = MIN(array->chunk[X], array->size[X] - left);

    for (gint64 image = z->n; image < z->end; image++) {
        for (gint64 row = y->n; row < y->end; row++) {
            const gint64 there =
                (z->first + image * z->step - z->corner) * array->chunk[Y] + y->first + row * y->step - y->corner;
            char *to = (char *)rows->data +
                       ((image * rows->count + row) * array->size[X] + left) * bf_sample_size(rows->sample);
            if (samples)
                decode_samples(samples, array->stored, there * array->chunk[X], 1, width, to, rows->sample);
            else
                decode_samples(array->fill, array->stored, 0, 0, width, to, rows->sample);
        }
    }
}

static void decode_zarr(BfTask *task, const InputFile *file G_GNUC_UNUSED, int descriptor G_GNUC_UNUSED,
                        const Page *page, const Rows *rows)
{
    const ZarrArray *array = page->stack;
    Shard shard = {task, array, .descriptor = -1};

    for (Walk z = {page->place, rows->image_step, rows->images, .n = 0}; next_chunk(&z, array->chunk[Z]);) {
        for (Walk y = {rows->first, rows->step, rows->count, .n = 0}; next_chunk(&y, array->chunk[Y]);) {
            for (gint64 left = 0; left < array->size[X] && !bf_failed(task); left += array->chunk[X])
                copy_chunk(array, load_chunk(&shard, (gint64[]){z.corner, y.corner, left}), &z, &y, left, rows);
        }
    }
    close_shard(&shard);
}

const Reader zarr_reader = {TYPE_ZARR, (const char *const[]){".zarr", NULL}, index_zarr, decode_zarr};
