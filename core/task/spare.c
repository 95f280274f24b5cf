/* The plugin API for host memory that the plan leaves over. Staging stores draw on the same. */
#include "task.h"

gint64 bf_spare_memory(BfTask *task)
{
    return task->step->context->lease.stores.limit;
}

gboolean bf_reserve_memory(BfTask *task, gint64 bytes)
{
    BfRoom *room = &task->step->context->lease.stores;

    if (bytes > 0)
        return bf_room_take(room, bytes);
    room->used += bytes;
    return TRUE;
}
