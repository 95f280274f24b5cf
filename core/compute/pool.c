#include "pool.h"

#include "pinned.h"
#include "text.h"

#include <sys/mman.h>

/* Blocks of a size that may wait for their fences before a taker waits too. */
enum { IN_FLIGHT = 3 };

struct BfPool {
    GMutex lock;
    GQueue idle; /* oldest first */
    gsize allocated, limit, peak;
};

BfPool *bf_pool_new(void)
{
    BfPool *pool = g_new0(BfPool, 1);
    pool->limit = G_MAXSIZE;
    g_mutex_init(&pool->lock);
    return pool;
}

static void destroy_block(BfBlock *block)
{
    bf_event_finish(&block->fence, NULL);
    if (block->mem && block->host)
        bf_unpin(block->gpu, block->mem, block->host);
    else if (block->mem)
        clReleaseMemObject(block->mem);
    else
        free(block->host);
    g_free(block);
}

static BfBlock *remove_idle(BfPool *pool, GList *link)
{
    BfBlock *block = link->data;

    g_queue_unlink(&pool->idle, link);
    pool->allocated -= block->size;
    return block;
}

/* With the lock held: frees idle blocks until `bytes` more are within `limit`. */
static void make_room(BfPool *pool, gsize bytes, gsize limit)
{
    while (pool->allocated + bytes > limit && pool->idle.head)
        destroy_block(remove_idle(pool, pool->idle.head));
}

void bf_pool_free(BfPool *pool)
{
    make_room(pool, 0, 0);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}

void bf_pool_set_limit(BfPool *pool, gsize bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    pool->limit = bytes;
    make_room(pool, 0, bytes);
}

gsize bf_pool_free_idle(BfPool *pool)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    const gsize before = pool->allocated;

    make_room(pool, 0, 0);
    return before - pool->allocated;
}

gsize bf_pool_peak(BfPool *pool)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
    return pool->peak;
}

static BfPool *spares_of(const BfGpu *gpu, BfMemory memory)
{
    return memory == BF_PINNED ? gpu->spare_pinned : gpu->spare_device;
}

void bf_pool_give_back(BfPool *pool)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);

    while (pool->idle.head) {
        BfBlock *block = remove_idle(pool, pool->idle.head);
        if (!block->gpu) {
            destroy_block(block);
            continue;
        }
        /* Room for the largest run so far and its probes, and no more, however much runs differ. */
        BfPool *spares = spares_of(block->gpu, block->memory);
        g_autoptr(GMutexLocker) inner = g_mutex_locker_new(&spares->lock);
        spares->peak = MAX(spares->peak, pool->peak);
        make_room(spares, block->size, 2 * spares->peak);
        spares->allocated += block->size;
        g_queue_push_tail_link(&spares->idle, &block->link);
    }
}

/* Only a block of just that size, so that a run's peak does not depend on the runs before it. Without
 * one, the spares shrink to the `room` that the run leaves of its budget. */
static BfBlock *adopt_spare(BfGpu *gpu, BfMemory memory, gsize bytes, gsize room)
{
    BfPool *spares = spares_of(gpu, memory);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares->lock);

    for (GList *link = spares->idle.head; link; link = link->next)
        if (((BfBlock *)link->data)->memory == memory && ((BfBlock *)link->data)->size == bytes)
            return remove_idle(spares, link);
    make_room(spares, 0, room);
    return NULL;
}

/* The smallest idle block that will do, or NULL if a new one is better. */
static BfBlock *reuse(BfPool *pool, BfMemory memory, const BfGpu *gpu, gsize bytes)
{
    /* A roomy pool lends blocks that are too large. In a tight one they would crowd out their owners. */
    const gsize largest = pool->allocated + bytes <= pool->limit / 2 ? 4 * bytes : bytes + bytes / 4;
    GList *best = NULL, *oldest_busy = NULL;
    int busy = 0;

    for (GList *link = pool->idle.head; link; link = link->next) {
        const BfBlock *block = link->data;
        if (block->memory != memory || block->gpu != gpu || block->size < bytes || block->size > largest)
            continue;
        if (!bf_event_ended(block->fence))
            oldest_busy = busy++ ? oldest_busy : link;
        else if (!best || block->size <= ((BfBlock *)best->data)->size)
            best = link;
    }
    if (!best && (busy >= IN_FLIGHT || pool->allocated + bytes > pool->limit))
        best = oldest_busy;
    if (!best)
        return NULL;
    g_queue_unlink(&pool->idle, best);
    return best->data;
}

static gboolean allocate(BfBlock *block, GError **error)
{
    enum { CACHE_LINE = 64 };
    const gboolean pinned = block->memory == BF_PINNED;
    cl_int code;

    g_assert(block->gpu || block->memory == BF_PLAIN);
    if (block->memory == BF_PLAIN || (pinned && block->gpu->public.is_cpu)) {
        if (posix_memalign(&block->host, block->size >= BF_HUGE_PAGE ? BF_HUGE_PAGE : CACHE_LINE, block->size) != 0)
            return bf_set_error(error, BF_ERROR_MEMORY, "cannot allocate %zu bytes of host memory", block->size);
        if (block->size >= BF_HUGE_PAGE)
            madvise(block->host, block->size, MADV_HUGEPAGE);
        return TRUE;
    }
    block->mem = pinned ? bf_pin(block->gpu, block->size, &block->host, &code)
                        : clCreateBuffer(block->gpu->public.context, CL_MEM_READ_WRITE, block->size, NULL, &code);
    return code == CL_SUCCESS ||
           bf_set_error(error, BF_ERROR_MEMORY, "cannot allocate %zu bytes of %s memory on '%s': %s", block->size,
                        pinned ? "pinned" : "device", block->gpu->info->name, bf_cl_error_name(code));
}

static BfBlock *new_block(BfMemory memory, BfGpu *gpu, gsize bytes, gsize room, GError **error)
{
    BfBlock *block = gpu ? adopt_spare(gpu, memory, bytes, room) : NULL;

    if (block)
        return block;
    block = g_new(BfBlock, 1);
    *block = (BfBlock){.link.data = block, .memory = memory, .gpu = gpu, .size = bytes};
    const gboolean again = gpu && room > 0;
    if (allocate(block, again ? NULL : error))
        return block;
    destroy_block(block);
    /* The spares may be what is in the way. */
    return again ? new_block(memory, gpu, bytes, 0, error) : NULL;
}

BfBlock *bf_pool_take(BfPool *pool, BfMemory memory, BfGpu *gpu, gsize bytes, GError **error)
{
    bytes = MAX(bytes, 64);
    g_mutex_lock(&pool->lock);
    BfBlock *block = reuse(pool, memory, gpu, bytes);
    if (!block) {
        make_room(pool, bytes, pool->limit);
        pool->allocated += bytes;
    }
    const gsize allocated = pool->allocated, room = pool->limit - MIN(pool->limit, allocated);
    g_mutex_unlock(&pool->lock);

    if (!block) {
        block = new_block(memory, gpu, bytes, room, error);
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
        if (!block) {
            pool->allocated -= bytes;
            return NULL;
        }
        pool->peak = MAX(pool->peak, allocated);
        block->pool = pool;
    }
    g_atomic_ref_count_init(&block->refs);
    if (!bf_event_finish(&block->fence, error))
        g_clear_pointer(&block, bf_block_unref);
    return block;
}

BfBlock *bf_block_borrow(BfGpu *gpu, cl_mem buffer, gsize bytes)
{
    BfBlock *block = g_new(BfBlock, 1);

    *block = (BfBlock){.memory = BF_DEVICE, .gpu = gpu, .size = bytes, .mem = buffer};
    g_atomic_ref_count_init(&block->refs);
    clRetainMemObject(buffer);
    return block;
}

BfBlock *bf_block_ref(BfBlock *block)
{
    g_atomic_ref_count_inc(&block->refs);
    return block;
}

gboolean bf_block_wait(BfBlock *block, GError **error)
{
    if (!block->filled)
        return TRUE;
    const gboolean ok = bf_event_finish(&block->filled, error);
    g_clear_pointer(&block->origin, bf_block_unref);
    return ok;
}

void bf_block_unref(BfBlock *block)
{
    if (!g_atomic_ref_count_dec(&block->refs))
        return;
    bf_block_wait(block, NULL);
    if (!block->pool) {
        destroy_block(block);
        return;
    }
    /* The next upload comes through another queue, so it must wait for the kernels that read this. */
    if (block->memory == BF_LANDING)
        block->fence = bf_gpu_mark(block->gpu);
    g_mutex_lock(&block->pool->lock);
    g_queue_push_tail_link(&block->pool->idle, &block->link);
    g_mutex_unlock(&block->pool->lock);
}
