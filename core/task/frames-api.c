/* The plugin API for frames. All that it returns is the task's until the callback ends. */
#include "task.h"

void bf_shorten(BfTask *task, gint64 count, gint64 depth)
{
    BfFrames *out = task->out;
    const gboolean live = task->step->filter.kind == BF_SOURCE && (task->step->filter.flags & BF_IN_TURN);

    if (!out || count < 0 || count > out->count || (count < out->count && !live) || depth < 1 ||
        depth > task->step->output.depth) {
        bf_fail(task, BF_ERROR_FAILED, "its filter cannot shorten a batch to %ld frames of %ld planes", count, depth);
        return;
    }
    for (gint64 i = count; BF_BATCH(out)->metadata && i < out->count; i++)
        g_clear_pointer(&BF_BATCH(out)->metadata[i], g_variant_unref);
    out->count = count;
    out->depth = MIN(depth, out->depth);
}

const BfRegion *bf_wanted(BfTask *task)
{
    return task->outlet ? task->outlet->wanted : &task->step->wanted;
}

gint64 bf_batch(BfTask *task)
{
    return task->outlet ? task->outlet->batch : 1;
}

void bf_emit(BfTask *task, BfFrames *frames)
{
    BfOutlet *outlet = task->outlet;
    const BfFormat *format = &task->step->output;

    if (!outlet || task->step->filter.kind != BF_STREAM) {
        bf_fail(task, BF_ERROR_FAILED, "only a stream filter can emit frames");
        return;
    }
    const BfRegion *wanted = outlet->wanted;
    if (frames->width != format->width || frames->height != format->height || frames->depth > format->depth ||
        frames->row > wanted->row || frames->row + frames->rows < wanted->row_end)
        bf_fail(task, BF_ERROR_FAILED,
                "its filter emits frames of %ld x %ld x %ld, which is not the shape that it described", frames->width,
                frames->rows, frames->depth);
    else if (frames->count > wanted->end - outlet->next)
        bf_fail(task, BF_ERROR_FAILED, "its filter emits more than the %ld frames that it described", wanted->end);
    if (task->error || frames->count == 0)
        return;

    BfFrames *numbered = bf_frames_slice(frames, 0, frames->count);
    numbered->first = outlet->next;
    outlet->next += frames->count;
    bf_frames_push(&outlet->emitted, numbered);
}

/* Filters never check for NULL. So after a failure they get memory that is safe to touch, and if there is
 * none, they do not get to go on. */
BfFrames *bf_own_on_host(BfTask *task, BfFrames *frames)
{
    BfBatch *batch = BF_BATCH(bf_task_own(task, frames));

    if (!batch->block)
        batch->block =
            bf_pool_take(task->step->context->lease.host, BF_PLAIN, NULL, bf_frames_bytes(frames), bf_task_error(task));
    if (!batch->block && task->exit && !(task->step->filter.flags & BF_CHECKS_FRAMES))
        longjmp(*task->exit, 1);
    return frames;
}

static BfFrames *new_frames(BfTask *task, const BfFrames *shape)
{
    if (bf_filter_uses_device(&task->step->filter))
        return bf_task_own(task, bf_allocate(task, shape, task->gpu));
    return bf_own_on_host(task, bf_allocate(task, shape, NULL));
}

BfFrames *bf_new_frames(BfTask *task, gint64 count)
{
    BfFrames shape = bf_shape_of(&task->step->output, bf_wanted(task), count);
    shape.sample = BF_F32;
    return new_frames(task, &shape);
}

BfFrames *bf_new_shaped(BfTask *task, gint64 count, gint64 width, gint64 height, gint64 depth)
{
    const BfFrames shape = {0, count, width, height, depth, 0, height, BF_F32};
    return new_frames(task, &shape);
}

BfFrames *bf_new_like(BfTask *task, const BfFrames *frames)
{
    BfFrames shape = *frames;
    shape.sample = BF_F32;
    return new_frames(task, &shape);
}

BfFrames *bf_slice(BfTask *task, BfFrames *frames, gint64 start, gint64 count)
{
    if (start >= 0 && count >= 0 && start + count <= frames->count)
        return bf_task_own(task, bf_frames_slice(frames, start, count));
    bf_fail(task, BF_ERROR_FAILED, "its filter takes frames %ld to %ld of %ld", start, start + count, frames->count);
    return frames;
}

BfFrames *bf_regroup(BfTask *task, BfFrames *frames, gint64 plane, gint64 count, gint64 depth)
{
    const BfBatch *batch = BF_BATCH(frames);
    BfFrames shape = *frames;

    if (plane < 0 || count < 0 || depth < 1 ||
        plane + count * depth > (batch->repeats ? 1 : frames->count) * frames->depth) {
        bf_fail(task, BF_ERROR_FAILED, "its filter regroups planes that the batch does not have");
        return frames;
    }
    shape.count = count;
    shape.depth = depth;
    BfFrames *view = bf_frames_wrap(&shape, batch->block ? bf_block_ref(batch->block) : NULL);
    BF_BATCH(view)->offset = batch->offset + plane * bf_plane_bytes(frames);
    for (gint64 i = 0; batch->metadata && i < count; i++)
        bf_add_metadata(view, i, batch->metadata[(plane + i * depth) / frames->depth]);
    return bf_task_own(task, view);
}

BfFrames *bf_on_host(BfTask *task, BfFrames *frames)
{
    g_autoptr(BfFrames) coming = bf_download(task, frames);
    if (!BF_BATCH(coming)->block)
        return bf_own_on_host(task, bf_frames_wrap(frames, NULL));
    return bf_own_on_host(task, bf_arrive(task, coming, FALSE));
}

BfFrames *bf_on_device(BfTask *task, BfFrames *frames)
{
    return bf_task_own(task, bf_upload(task, frames));
}

BfFrames *bf_hold(BfTask *task, BfFrames *frames)
{
    g_ptr_array_add(task->held, bf_frames_ref(frames));
    return frames;
}

void bf_release(BfTask *task, BfFrames *frames)
{
    if (frames)
        g_ptr_array_remove_fast(task->held, frames);
}

gsize bf_mark(BfTask *task)
{
    return task->temporary->len;
}

void bf_release_since(BfTask *task, gsize mark)
{
    g_ptr_array_set_size(task->temporary, (int)MIN(mark, task->temporary->len));
}

static BfFrames one_row(gsize bytes)
{
    return (BfFrames){0, 1, (gint64)MAX((bytes + sizeof(float) - 1) / sizeof(float), 1), 1, 1, 0, 1, BF_F32};
}

BfFrames *bf_scratch(BfTask *task, gsize bytes)
{
    const BfFrames shape = one_row(bytes);
    if (!task->gpu)
        bf_fail(task, BF_ERROR_FAILED, "its filter asks for device memory where it has no device");
    return bf_task_own(task, task->gpu ? bf_allocate(task, &shape, task->gpu) : bf_frames_wrap(&shape, NULL));
}

static BfFrames *plain_row(BfTask *task, gsize bytes)
{
    const BfFrames shape = one_row(bytes);
    return bf_allocate_plain(task, &shape, bf_frames_bytes(&shape));
}

void *bf_host_scratch(BfTask *task, gsize bytes)
{
    return bf_data(bf_task_own(task, plain_row(task, bytes)), 0);
}

BfFrames *bf_table(BfTask *task, const void *data, gsize bytes)
{
    /* A table is sent once, which costs less than pinning it. */
    g_autoptr(BfFrames) host = plain_row(task, bytes);

    if (bf_data(host, 0) && bytes)
        memcpy(bf_data(host, 0), data, bytes);
    return bf_on_device(task, host);
}

typedef struct {
    const char *result;
    BfFrames *memory;
} Counter;

BfFrames *bf_counter(BfTask *task, const char *result)
{
    if (!task->counters)
        task->counters = g_array_new(FALSE, FALSE, sizeof(Counter));
    for (guint i = 0; i < task->counters->len; i++)
        if (g_str_equal(g_array_index(task->counters, Counter, i).result, result))
            return g_array_index(task->counters, Counter, i).memory;

    const Counter counter = {g_intern_string(result), bf_hold(task, bf_scratch(task, 2 * sizeof(cl_uint)))};
    bf_clear(task, counter.memory);
    g_array_append_val(task->counters, counter);
    return counter.memory;
}

void bf_task_read_counters(BfTask *task)
{
    for (guint i = 0; task->counters && i < task->counters->len && !task->error; i++) {
        const Counter *counter = &g_array_index(task->counters, Counter, i);
        const cl_uint *halves = bf_data(bf_on_host(task, counter->memory), 0);
        if (halves)
            bf_publish(task, counter->result, halves[0] + 0x1p32 * halves[1]);
        bf_clear(task, counter->memory);
    }
}
