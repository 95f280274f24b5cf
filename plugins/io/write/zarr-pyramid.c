/* The smaller levels, made while the slices are still in the cache. A slice's shares of the means wait in memory
 * for those of its neighbour, and whichever thread brings the second writes the smaller slice. */
#include "output.h"
#include "zarr.h"

#include <errno.h>

/* Of the largest size, for each thread and besides its own. */
enum { MOST_WAITING = 2 };

/* In the place of a level: the memory is of the largest size, and waits for its next use. New pages cost more than
 * the means do. */
enum { SPARE = -1 };

typedef struct {
    int level;
    gint64 z;
    gsize bytes;
    float values[];
} Shares;

/* Under the file's lock. */
typedef struct {
    GQueue waiting; /* the first to give up first */
    gsize bytes;    /* of those */
    GQueue lent;    /* to the threads that have a slice now */
    guint threads;  /* the most that ever had */
} Pyramid;

void *pyramid_new(void)
{
    return g_new0(Pyramid, 1);
}

void pyramid_free(void *pyramid)
{
    g_queue_clear_full(&((Pyramid *)pyramid)->waiting, g_free);
    g_queue_clear_full(&((Pyramid *)pyramid)->lent, g_free);
    g_free(pyramid);
}

gsize pyramid_memory(const Layout *layout)
{
    return (1 + MOST_WAITING) * shares_bytes(layout, 0);
}

static Shares *shares_new(const Layout *layout, int level)
{
    Shares *shares = g_try_malloc(sizeof(Shares) + shares_bytes(layout, level));

    if (shares)
        *shares = (Shares){level, 0, shares_bytes(layout, level)};
    return shares;
}

/* This and the next need the lock. */
static Shares *take_out(Pyramid *pyramid, int level, gint64 z)
{
    for (GList *link = pyramid->waiting.tail; link; link = link->prev) {
        Shares *shares = link->data;
        if (shares->level == level && (level == SPARE || shares->z == z)) {
            g_queue_delete_link(&pyramid->waiting, link);
            pyramid->bytes -= shares->bytes;
            return shares;
        }
    }
    return NULL;
}

static void put_in(Pyramid *pyramid, const Layout *layout, Shares *shares, int level, gint64 z)
{
    shares->level = level;
    shares->z = z;
    pyramid->bytes += shares->bytes;
    g_queue_remove(&pyramid->lent, shares);
    (level == SPARE ? g_queue_push_head : g_queue_push_tail)(&pyramid->waiting, shares);
    /* The oldest most likely wait for another share or an earlier run. */
    while (pyramid->bytes > pyramid->threads * MOST_WAITING * shares_bytes(layout, 0)) {
        g_autofree Shares *oldest = g_queue_pop_head(&pyramid->waiting);
        pyramid->bytes -= oldest->bytes;
    }
}

int pyramid_expect(const Writing *writing, Slice *slice)
{
    Pyramid *pyramid = writing->file->state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writing->file->lock);
    Shares *spare = take_out(pyramid, SPARE, 0), *shares = spare ? spare : shares_new(&slice->layout, 0);

    if (!shares)
        return ENOMEM;
    g_queue_push_tail(&pyramid->lent, shares);
    pyramid->threads = MAX(pyramid->threads, pyramid->lent.length);
    slice->shares = shares->values;
    return 0;
}

static Shares *lent_to(const Slice *slice)
{
    return (void *)((char *)slice->shares - offsetof(Shares, values));
}

/* Takes NULL too. */
static void give_back(const Writing *writing, const Layout *layout, Shares *shares)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writing->file->lock);

    if (shares && shares->bytes == shares_bytes(layout, 0))
        put_in(writing->file->state, layout, shares, SPARE, 0);
    else
        g_free(shares);
}

/* Takes out the slice's neighbour. If that has not come, it takes over `own` instead, unless this is NULL. */
static Shares *meet(const Writing *writing, const Slice *slice, Shares **own)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&writing->file->lock);
    Shares *other = take_out(writing->file->state, slice->level, slice->z ^ 1);

    if (!other && own)
        put_in(writing->file->state, &slice->layout, g_steal_pointer(own), slice->level, slice->z);
    return other;
}

static Shares *copy_shares(const Slice *slice)
{
    Shares *copy = shares_new(&slice->layout, slice->level);

    if (copy)
        memcpy(copy->values, slice->shares, copy->bytes);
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
    Shares *own = lent_to(slice);
    int code = 0;

    while (code == 0 && slice->level + 1 < slice->layout.count) {
        /* The last of an odd number stands for its neighbour too. */
        if (images && (slice->z ^ 1) >= level_depth(images, slice->level)) {
            code = write_means(writing, slice, slice->shares);
            continue;
        }
        /* Smaller shares wait as a copy, which takes less room. The neighbour may come while that is made. */
        Shares *other = meet(writing, slice, slice->level == 0 ? &own : NULL);
        g_autofree Shares *copy = other || !own ? NULL : copy_shares(slice);
        other = copy ? meet(writing, slice, &copy) : other;
        if (!other)
            break;
        code = write_means(writing, slice, other->values);
        give_back(writing, &slice->layout, other);
    }
    give_back(writing, &slice->layout, own);
    return code;
}

static int make_from_files(const Writing *writing, Slice *slice, int level, gint64 z)
{
    slice_begin(slice, level - 1, 2 * z);
    int code = slice_load(writing, slice);
    if (code != 0 || 2 * z + 1 >= level_depth(writing->file->images, level - 1))
        return code ? code : write_means(writing, slice, slice->shares);

    g_autofree Shares *first = copy_shares(slice);
    slice_begin(slice, level - 1, 2 * z + 1);
    code = first ? slice_load(writing, slice) : ENOMEM;
    return code ? code : write_means(writing, slice, first->values);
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
        Slice *slice = writing.scratch ? slice_init(&writing) : NULL;
        if (!slice || !output_ok(task, file->path, pyramid_expect(&writing, slice)))
            return;
        output_ok(task, file->path, make_from_files(&writing, slice, completion->level, z));
        give_back(&writing, &layout, lent_to(slice));
    }
}

int pyramid_complete(const Writing *writing)
{
    Pyramid *pyramid = writing->file->state;
    /* The budget has room for as many threads as have written. */
    const int threads = (int)MAX(pyramid->threads, 1), levels = zarr_layout(writing->task, writing->format).count;

    g_queue_clear_full(&pyramid->waiting, g_free);
    pyramid->bytes = 0;
    for (int level = 1; level < levels && !bf_failed(writing->task); level++)
        bf_for_each(writing->task, threads, complete_some, &(Completion){writing, level, threads});
    return bf_failed(writing->task) ? ECANCELED : 0;
}
