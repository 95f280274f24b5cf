#include "slab.h"

void slab_refuse_count(BfTask *task, BfError code, gint64 views, const char *comparison, gint64 count)
{
    bf_fail(task, code, "it is set up for %ld projections, but the stream has %s%ld", views, comparison, count);
}

void slab_check_input(BfTask *task, gint64 views)
{
    const BfFormat *in = bf_input(task, 0);

    if (in->depth > 1 || in->is_complex)
        bf_fail(task, BF_ERROR_PIPELINE, "it takes real, 2-D projections");
    if (views == 0)
        bf_fail(task, BF_ERROR_PIPELINE, "set num-projections");
    if (in->length > 0 && in->length != views)
        slab_refuse_count(task, BF_ERROR_PIPELINE, views, "", in->length);
}

void slab_describe(BfTask *task, Pose (*pose_of)(BfTask *task, gint64 view, gint64 slice), gboolean is_scan)
{
    Slabs *slabs = bf_shared(task);
    Volume *volume = &slabs->volume;
    BfFormat *out = bf_output(task);

    if (bf_failed(task))
        return;
    g_autofree Pose *poses = is_scan ? NULL : g_new(Pose, volume->views);
    for (gint64 view = 0; poses && view < volume->views; view++)
        poses[view] = pose_of(task, view, 0);
    volume->rows = bf_input(task, 0)->height;
    volume->poses = bf_keep(task, g_steal_pointer(&poses), g_free);
    volume->scan = is_scan ? pose_of : NULL;
    volume_prepare(volume, task);

    out->width = volume->size[X];
    out->height = volume->size[Y];
    out->depth = slabs->is_one_frame ? volume->size[Z] : 1;
    out->dimensions = slabs->is_one_frame ? 3 : 2;
    if (out->length != 0)
        out->length = volume->size[Z] / out->depth;
}

/* A region of the output, with slices for frames. */
static BfRegion slices_of(const Slabs *slabs, const BfRegion *region)
{
    const gint64 all = slabs->volume.size[Z];
    return (BfRegion){slabs->is_one_frame ? 0 : region->first, slabs->is_one_frame ? all : MIN(region->end, all),
                      region->row, region->row_end};
}

void slab_needs(BfTask *task, int port G_GNUC_UNUSED, BfRegion *region)
{
    const Slabs *slabs = bf_shared(task);
    const BfRegion slices = slices_of(slabs, region);

    *region = volume_shadow(&slabs->volume, &slices);
}

gsize slab_memory(BfTask *task, const BfRegion *region, gint64 batch)
{
    const Slabs *slabs = bf_shared(task);
    const BfRegion slices = slices_of(slabs, region);

    return sizeof(float) * slabs->volume.size[X] * (slices.row_end - slices.row) * (slices.end - slices.first) +
           volume_scratch(&slabs->volume, &slices, batch);
}

void slab_add(BfTask *task, BfFrames *rows, int interleave)
{
    const Slabs *slabs = bf_shared(task);
    const Volume *volume = &slabs->volume;
    const BfRegion slices = slices_of(slabs, bf_wanted(task));
    Slab *slab = bf_state(task);

    if (slab->received + rows->count > volume->views) {
        slab_refuse_count(task, BF_ERROR_INPUT, volume->views, "more than ", volume->views);
        return;
    }
    if (!slab->sums) {
        slab->sums = bf_hold(task, bf_new_frames(task, slabs->is_one_frame ? 1 : slices.end - slices.first));
        bf_clear(task, slab->sums);
    }
    volume_backproject(volume, task, (Shadows){rows, slab->received, bf_in(task, 0)->row, interleave}, slab->sums,
                       slices.first);
    slab->received += rows->count;
}

void slab_process(BfTask *task)
{
    slab_add(task, bf_in(task, 0), 1);
}

void slab_flush(BfTask *task)
{
    const Volume *volume = bf_shared(task);
    Slab *slab = bf_state(task);

    slab->complete = slab->received == volume->views;
    if (!slab->complete)
        slab_refuse_count(task, BF_ERROR_INPUT, volume->views, "", slab->received);
}

void slab_emit(BfTask *task)
{
    Slab *slab = bf_state(task);
    const gint64 count = slab->complete ? MIN(bf_batch(task), slab->sums->count - slab->emitted) : 0;

    if (count > 0)
        bf_emit(task, bf_slice(task, slab->sums, slab->emitted, count));
    slab->emitted += count;
}
