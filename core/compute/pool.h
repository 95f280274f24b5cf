/* Recycled blocks of host, pinned and device memory. A pool is one budget of one run, so runs that
 * share a device keep their own limits and peaks.
 *
 * A device block may be reused as soon as it is released, because all kernels go through one
 * in-order queue. Only blocks that a transfer touches carry events.
 */
#pragma once

#include "gpu.h"

typedef struct BfBlock BfBlock;

typedef enum {
    BF_PLAIN,   /* host memory */
    BF_PINNED,  /* host memory that one device copies at full speed */
    BF_DEVICE,  /* written by kernels */
    BF_LANDING, /* on a device too, but written by uploads */
} BfMemory;

struct BfBlock {
    GList link; /* among the idle */
    gatomicrefcount refs;
    BfPool *pool;
    BfMemory memory;
    BfGpu *gpu; /* NULL for plain memory */
    gsize size;
    void *host; /* NULL on a device */
    cl_mem mem;
    cl_event fence;  /* must end before the block is written again */
    cl_event filled; /* a download into it */
    BfBlock *origin; /* that download's source */
};

BfPool *bf_pool_new(void);
/* All its blocks must be idle. */
void bf_pool_free(BfPool *pool);

/* Idle blocks are freed rather than exceed `bytes`. */
void bf_pool_set_limit(BfPool *pool, gsize bytes);
/* The most that its blocks, idle ones too, have taken at once. */
gsize bf_pool_peak(BfPool *pool);
/* Leaves the idle blocks with their devices for later runs, as pinning is slow. */
void bf_pool_give_back(BfPool *pool);

/* Frees the idle blocks, and returns their bytes. */
gsize bf_pool_free_idle(BfPool *pool);

/* A block of at least `bytes`. May wait for a transfer, which holds the host to the device's pace. */
BfBlock *bf_pool_take(BfPool *pool, BfMemory memory, BfGpu *gpu, gsize bytes, GError **error);

/* An application's buffer, which belongs to no pool. */
BfBlock *bf_block_borrow(BfGpu *gpu, cl_mem buffer, gsize bytes);

BfBlock *bf_block_ref(BfBlock *block);
void bf_block_unref(BfBlock *block);

/* Waits until a download into the block has ended. For one thread at a time. */
gboolean bf_block_wait(BfBlock *block, GError **error);
