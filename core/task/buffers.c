/* The plugin API for an application's own OpenCL buffers. */
#include "task.h"

/* The first device of the run in the buffer's context. Only one device ever touches a buffer, as OpenCL leaves it
 * undefined when two do at once. */
static BfGpu *owner_of(BfTask *task, cl_mem buffer, gsize bytes)
{
    BfContext *context = task->step->context;
    cl_context its = NULL;
    cl_mem_object_type type = 0;
    size_t size = 0;

    if (task->error || !bf_context_open_devices(context, &task->error))
        return NULL;
    clGetMemObjectInfo(buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &its, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (type != CL_MEM_OBJECT_BUFFER)
        bf_fail(task, BF_ERROR_PIPELINE, "its pointer is no OpenCL buffer");
    else if (size < bytes)
        bf_fail(task, BF_ERROR_PIPELINE, "its OpenCL buffer has %zu bytes, and must have %zu", size, bytes);
    for (int i = 0; !task->error && i < bf_context_devices(context); i++)
        if (bf_context_gpu(context, i)->public.context == its)
            return bf_context_gpu(context, i);
    bf_fail(task, BF_ERROR_PIPELINE,
            "its OpenCL buffer belongs to another context than the run; see bf_resources_new_in_context()");
    return NULL;
}

void bf_give_from_buffer(BfTask *task, cl_mem buffer)
{
    const BfFormat *format = &task->step->output;
    const BfFrames shape = {0, format->length, format->width, format->height, format->depth, 0, format->height, BF_F32};

    if (task->step->filter.kind != BF_SOURCE || format->length < 1 || format->missing_planes ||
        format->sample != BF_F32)
        bf_fail(task, BF_ERROR_FAILED, "only a source of a known number of whole float frames can give a buffer");
    BfGpu *gpu = owner_of(task, buffer, bf_frames_bytes(&shape));
    if (gpu)
        task->step->resident =
            bf_keep(task, bf_frames_wrap(&shape, bf_block_borrow(gpu, buffer, bf_frames_bytes(&shape))),
                    (GDestroyNotify)bf_frames_unref);
}

void bf_require_buffer(BfTask *task, cl_mem buffer, gsize bytes)
{
    owner_of(task, buffer, bytes);
}

void bf_copy_to_buffer(BfTask *task, cl_mem buffer, gsize offset, BfFrames *frames, gsize bytes)
{
    BfGpu *gpu = owner_of(task, buffer, offset + bytes);
    const gboolean there = bf_frames_gpu(frames) == gpu;
    BfFrames *from = there ? frames : bf_on_host(task, frames);
    const gsize piece = BF_BATCH(from)->repeats ? bf_frame_bytes(from) : bf_frames_bytes(from);

    if (bytes > bf_frames_bytes(from))
        bf_fail(task, BF_ERROR_FAILED, "its filter copies more bytes than the frames have");
    for (gsize done = 0; done < bytes && !task->error; done += piece) {
        const gsize size = MIN(piece, bytes - done);
        cl_command_queue queue = gpu->public.queue;
        cl_event copied = NULL;

        bf_cl_check(task,
                    there ? clEnqueueCopyBuffer(queue, BF_BATCH(from)->block->mem, buffer, bf_frames_offset(from, 0),
                                                offset + done, size, 0, NULL, &copied)
                          : clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset + done, size, bf_data(from, 0), 0,
                                                 NULL, &copied),
                    "a copy to the application's buffer");
        /* However the run ends, nothing is written after it. */
        clFlush(queue);
        bf_event_finish(&copied, bf_task_error(task));
    }
}
