/* Device memory that a filter keeps in a store, because the budget has no room for it. */
#include "compute/store.h"
#include "task.h"

gsize bf_room(BfTask *task)
{
    const double share = task->step->context->lease.room_share;
    return share < 1 ? (gsize)(share * (double)task->step->filter.room) : task->step->filter.room;
}

/* A page is stored as equal pieces, which pass through one slot. */
static void move_page(BfTask *task, BfStore *store, gint64 index, BfFrames *page, gboolean saving)
{
    if (task->error)
        return;
    if (!task->gpu || bf_frames_gpu(page) != task->gpu) {
        bf_fail(task, BF_ERROR_FAILED, "its filter saves or loads a page that is not on its device");
        return;
    }
    const gsize bytes = bf_frames_bytes(page), slot = MAX(task->step->context->lease.slot_bytes, 4096);
    const gsize pieces = (bytes + slot - 1) / slot, each = (bytes + pieces - 1) / pieces;
    const BfFrames shape = {.count = 1, .width = (gint64)each, .height = 1, .depth = 1, .rows = 1, .sample = BF_U8};
    cl_mem mem = BF_BATCH(page)->block->mem;
    cl_command_queue queue = task->gpu->public.queue;

    if (!saving && bf_store_shape(store, index * (gint64)pieces, 1).count == 0) {
        bf_clear(task, page);
        return;
    }
    g_autoptr(BfFrames) piece = bf_allocate(task, &shape, NULL);
    for (gsize i = 0; i < pieces && !task->error; i++) {
        /* The last piece overlaps the one before it. */
        const gsize offset = bf_frames_offset(page, 0) + MIN(i * each, bytes - each);
        piece->first = index * (gint64)pieces + (gint64)i;
        if (saving)
            bf_cl_check(task, clEnqueueReadBuffer(queue, mem, CL_TRUE, offset, each, bf_data(piece, 0), 0, NULL, NULL),
                        "saving a page");
        if (saving && !task->error)
            bf_store_put(store, piece, piece->first, &task->error);
        if (!saving && bf_store_read(store, piece, &task->error))
            bf_cl_check(task, clEnqueueWriteBuffer(queue, mem, CL_TRUE, offset, each, bf_data(piece, 0), 0, NULL, NULL),
                        "loading a page");
    }
}

void bf_store_save(BfTask *task, BfStore *store, gint64 index, BfFrames *page)
{
    move_page(task, store, index, page, TRUE);
}

void bf_store_load(BfTask *task, BfStore *store, gint64 index, BfFrames *page)
{
    move_page(task, store, index, page, FALSE);
}
