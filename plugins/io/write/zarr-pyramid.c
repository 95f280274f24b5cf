/* The smaller levels, made while the slices are still in the cache. A slice's shares of the means wait in memory
 * for those of its neighbour, and whichever thread brings the second writes the smaller slice. */
#include "output.h"
#include "zarr.h"

#include <errno.h>

/* Of the largest size, for each thread. */
enum { MOST_WAITING = 2 };

typedef struct {
    int level;
    gint64 z;
    gsize bytes;
    float shares[];
} Waiting;

/* Under the file's lock. */
typedef struct {
    GQueue waiting; /* the oldest first */
    gsize bytes;
    int busy, threads; /* that have a slice now, and the most that ever had */
} Pyramid;

void *pyramid_new(void)
{
    return g_new0(Pyramid, 1);
}

void pyramid_free(void *pyramid)
{
    g_queue_clear_full(&((Pyramid *)pyramid)->waiting, g_free);
    g_free(pyramid);
}

gsize pyramid_memory(const Layout *layout)
{
    return MOST_WAITING * shares_bytes(layout, 0);
}

static void count_busy(const Writing *writing, int more)
{
    Pyramid *pyramid = writing->file->state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writing->file->lock);

    pyramid->busy += more;
    pyramid->threads = MAX(pyramid->threads, pyramid->busy);
}

void pyramid_expect(const Writing *writing)
{
    count_busy(writing, 1);
}

/* Takes out the slice's neighbour. If that has not come, it takes over `own` instead, unless this is NULL. */
static Waiting *meet(const Writing *writing, const Slice *slice, Waiting **own)
{
    Pyramid *pyramid = writing->file->state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writing->file->lock);

    for (GList *link = pyramid->waiting.tail; link; link = link->prev) {
        Waiting *other = link->data;
        if (other->level == slice->level && other->z == (slice->z ^ 1)) {
            g_queue_delete_link(&pyramid->waiting, link);
            pyramid->bytes -= other->bytes;
            return other;
        }
    }
    if (own) {
        pyramid->bytes += (*own)->bytes;
        g_queue_push_tail(&pyramid->waiting, g_steal_pointer(own));
    }
    /* The oldest most likely wait for another share or an earlier run. */
    while (pyramid->bytes > pyramid->threads * pyramid_memory(&slice->layout)) {
        g_autofree Waiting *oldest = g_queue_pop_head(&pyramid->waiting);
        pyramid->bytes -= oldest->bytes;
    }
    return NULL;
}

static Waiting *copy_shares(const Slice *slice)
{
    const gsize bytes = shares_bytes(&slice->layout, slice->level);
    Waiting *copy = g_try_malloc(sizeof(Waiting) + bytes);

    if (copy) {
        *copy = (Waiting){slice->level, slice->z, bytes};
        memcpy(copy->shares, slice->shares, bytes);
    }
    return copy;
}

/* Turns the slice into the one above it and its neighbour. The new shares overwrite only old ones that are used up. */
static int write_means(const Writing *writing, Slice *slice, const float *other)
{
    enum { AT_ONCE = 2048 };
    const gint64 count = (gint64)(shares_bytes(&slice->layout, slice->level) / sizeof(float));
    const int bytes = slice->layout.sample_bytes;
    union {
        float floats[AT_ONCE];
        guint16 words[AT_ONCE];
        guint8 octets[AT_ONCE];
    } means;
    int code = 0;

    slice_begin(slice, slice->level + 1, slice->z / 2);
    for (gint64 done = 0; done < count && code == 0; done += AT_ONCE) {
        const float *a = slice->shares + done, *b = other + done;
        const gint64 now = MIN(count - done, AT_ONCE);
        for (gint64 i = 0; bytes == 4 && i < now; i++)
            means.floats[i] = a[i] + b[i];
        for (gint64 i = 0; bytes == 2 && i < now; i++)
            means.words[i] = (guint16)(a[i] + b[i] + 0.5F);
        for (gint64 i = 0; bytes == 1 && i < now; i++)
            means.octets[i] = (guint8)(a[i] + b[i] + 0.5F);
        code = slice_add(writing, slice, &means, now * bytes);
    }
    return code;
}

int pyramid_add(const Writing *writing, Slice *slice)
{
    const gint64 images = writing->file->planned;
    int code = 0;

    while (code == 0 && slice->level + 1 < slice->layout.count) {
        /* The last of an odd number stands for its neighbour too. */
        if (images && (slice->z ^ 1) >= level_depth(images, slice->level)) {
            code = write_means(writing, slice, slice->shares);
            continue;
        }
        g_autofree Waiting *other = meet(writing, slice, NULL);
        /* The neighbour may come while this copies. */
        g_autofree Waiting *own = other ? NULL : copy_shares(slice);
        other = own ? meet(writing, slice, &own) : other;
        if (!other)
            break;
        code = write_means(writing, slice, other->shares);
    }
    count_busy(writing, -1);
    return code;
}

static int make_from_files(const Writing *writing, Slice *slice, int level, gint64 z)
{
    slice_begin(slice, level - 1, 2 * z);
    int code = slice_load(writing, slice);
    if (code != 0 || 2 * z + 1 >= level_depth(writing->file->images, level - 1))
        return code ? code : write_means(writing, slice, slice->shares);

    g_autofree Waiting *first = copy_shares(slice);
    slice_begin(slice, level - 1, 2 * z + 1);
    code = first ? slice_load(writing, slice) : ENOMEM;
    return code ? code : write_means(writing, slice, first->shares);
}

typedef struct {
    const Writing *writing;
    int level, threads;
} Completion;

static void complete_some(BfTask *task, gint64 thread, void *data)
{
    const Completion *completion = data;
    Writing writing = *completion->writing;
    const OutputFile *file = writing.file;
    const Layout layout = zarr_layout(task, writing.format);

    writing.task = task;
    for (gint64 z = thread; z < level_depth(file->images, completion->level) && !bf_failed(task);
         z += completion->threads) {
        if (slice_is_whole(&layout, file->temporary, completion->level, z))
            continue;
        writing.scratch = writing.scratch ? writing.scratch : bf_host_scratch(task, slice_scratch(&layout));
        if (writing.scratch)
            output_ok(task, file->path, make_from_files(&writing, slice_init(&writing), completion->level, z));
    }
}

int pyramid_complete(const Writing *writing)
{
    Pyramid *pyramid = writing->file->state;
    /* The budget has room for as many threads as have written. */
    const int threads = MAX(pyramid->threads, 1), levels = zarr_layout(writing->task, writing->format).count;

    g_queue_clear_full(&pyramid->waiting, g_free);
    pyramid->bytes = 0;
    for (int level = 1; level < levels && !bf_failed(writing->task); level++)
        bf_for_each(writing->task, threads, complete_some, &(Completion){writing, level, threads});
    return bf_failed(writing->task) ? ECANCELED : 0;
}
