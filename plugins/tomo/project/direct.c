#include "direct.h"

/* As in direct.cl. */
enum { CPU_TILE = 16, GPU_TILE = 32, GPU_GROUP = 256 };

void direct_start(Direct *direct, BfTask *task, const Pose *poses, gint64 count, gboolean nearest)
{
    BfProgram *program = bf_program(task, "tomo/direct.cl", nearest ? "-DNEAREST" : NULL);
    float *table = bf_host_scratch(task, 4 * sizeof(float) * count);

    for (gint64 i = 0; table && i < count; i++) {
        const ColumnMap map = column_map_of(&poses[i]);
        const float row[] = {(float)map.across, (float)map.down, (float)map.origin, (float)poses[i].weight};
        memcpy(table + 4 * i, row, sizeof row);
    }
    direct->pack = bf_kernel(task, program, "pack");
    direct->backproject = bf_kernel(task, program, "backproject");
    direct->views = bf_hold(task, bf_table(task, table, 4 * sizeof(float) * count));
}

gsize direct_memory(gint64 columns, gint64 views)
{
    return sizeof(float) * DIRECT_SLICES * (columns + 2) * views;
}

void direct_backproject(const Direct *direct, BfTask *task, BfFrames *rows, int interleave, BfFrames *out)
{
    const gint64 columns = rows->width / interleave, slices = out->count * out->depth;
    const gint64 tile = bf_device(task)->is_cpu ? CPU_TILE : GPU_TILE, group = bf_device(task)->is_cpu ? 1 : GPU_GROUP;
    const BfGrid tiles = {{(out->width + tile - 1) / tile * group, (out->height + tile - 1) / tile, 1}, {group, 1, 1}};
    BfFrames *packed = bf_scratch(task, direct_memory(columns, rows->rows));

    for (gint64 first = 0; first < slices; first += DIRECT_SLICES) {
        const gint64 now = MIN(DIRECT_SLICES, slices - first);
        BF_LAUNCH(task, direct->pack, bf_grid(columns + 2, rows->rows, 1), BF_AS_FRAMES(rows), BF_AS_BUFFER(packed),
                  BF_AS_BUFFER(direct->views), BF_AS_INT(columns), BF_AS_INT(first), BF_AS_INT(now),
                  BF_AS_INT(interleave));
        BF_LAUNCH(task, direct->backproject, tiles, BF_AS_BUFFER(packed), BF_AS_BUFFER(direct->views),
                  BF_AS_INT(rows->rows), BF_AS_INT(columns), BF_AS_FRAMES(out), BF_AS_INT(first), BF_AS_INT(now));
    }
}
