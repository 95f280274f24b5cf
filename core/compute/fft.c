/* A plan takes up to seconds to build and fixes the number of transforms. So a plan is for
 * a chunk that depends on the size and the device alone. That also keeps results independent of the batch. */
#include "fft.h"

#include "text.h"
#include "vkfft.h"

/* Complex values in a chunk: few enough for a CPU's cache, and that many for each unit of a GPU. */
enum { CHUNK = 1 << 15, MOST_UNITS = 128, MOST_IN_CHUNK = 1 << 14 };

struct BfFftPlan {
    gint64 size[3], chunk;
    int directions; /* each has kernels of its own */
    GMutex lock;    /* so that building one plan holds up only those who need it */
    BfVkfft *vkfft;
    BfGpu *gpu;
    GThread *builder; /* if it was asked for ahead; under the GPU node's lock */
    cl_mem spare;     /* a chunk's room, for what is left over after whole chunks */
};

void bf_fft_plan_free(BfFftPlan *plan)
{
    g_clear_pointer(&plan->builder, g_thread_join);
    g_clear_pointer(&plan->vkfft, bf_vkfft_free);
    g_clear_pointer(&plan->spare, clReleaseMemObject);
    g_mutex_clear(&plan->lock);
    g_free(plan);
}

/* If none serves that direction, a new one gets the `directions`. */
static BfFftPlan *plan_for(BfGpu *gpu, const gint64 size[3], BfDirection direction, int directions)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);

    for (guint i = 0; i < gpu->ffts->len; i++) {
        BfFftPlan *known = gpu->ffts->pdata[i];
        if (memcmp(known->size, size, sizeof known->size) == 0 && (known->directions >> direction & 1))
            return known;
    }
    const gint64 fitting =
        CHUNK * (gpu->public.is_cpu ? 1 : MIN(gpu->info->units, MOST_UNITS)) / (size[0] * size[1] * size[2]);
    BfFftPlan *plan = g_new(BfFftPlan, 1);
    *plan = (BfFftPlan){.size = {size[0], size[1], size[2]},
                        .chunk = CLAMP(fitting, 1, MOST_IN_CHUNK),
                        .directions = directions,
                        .gpu = gpu};
    g_mutex_init(&plan->lock);
    g_ptr_array_add(gpu->ffts, plan);
    return plan;
}

static gboolean build(BfGpu *gpu, BfFftPlan *plan, GError **error)
{
    const int code = bf_vkfft_new(gpu, plan->size, plan->chunk, plan->directions, &plan->vkfft);
    return code == 0 || bf_set_error(error, BF_ERROR_DEVICE,
                                     "VkFFT cannot plan a transform of %ld x %ld x %ld on '%s' (its error %d)",
                                     plan->size[0], plan->size[1], plan->size[2], gpu->info->name, code);
}

/* A failure shows again in the first transform. */
static void *build_quietly(void *data)
{
    BfFftPlan *plan = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&plan->lock);

    if (!plan->vkfft)
        build(plan->gpu, plan, NULL);
    return NULL;
}

void bf_gpu_expect_fft(BfGpu *gpu, const gint64 size[3], BfDirection direction)
{
    BfFftPlan *plan = plan_for(gpu, size, direction, 1 << direction);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gpu->lock);

    if (!plan->builder)
        plan->builder = g_thread_try_new("bf-fft", build_quietly, plan, NULL);
}

void bf_gpu_wait_for_ffts(BfGpu *gpu)
{
    g_autoptr(GPtrArray) builders = g_ptr_array_new();

    g_mutex_lock(&gpu->lock);
    for (guint i = 0; i < gpu->ffts->len; i++) {
        BfFftPlan *plan = gpu->ffts->pdata[i];
        if (plan->builder)
            g_ptr_array_add(builders, g_steal_pointer(&plan->builder));
    }
    g_mutex_unlock(&gpu->lock);
    /* Building may need that lock. */
    for (guint i = 0; i < builders->len; i++)
        g_thread_join(builders->pdata[i]);
}

static gboolean run(BfFftPlan *plan, cl_mem data, gsize offset, BfDirection direction, GError **error)
{
    const int code = bf_vkfft_run(plan->vkfft, data, offset, direction);
    return code == 0 || bf_set_error(error, BF_ERROR_DEVICE, "VkFFT cannot start a transform (its error %d)", code);
}

static gboolean run_in_spare(BfGpu *gpu, BfFftPlan *plan, cl_mem data, gsize offset, gsize bytes, gsize chunk_bytes,
                             BfDirection direction, GError **error)
{
    cl_command_queue queue = gpu->public.queue;
    const float zero = 0;
    cl_int code = CL_SUCCESS;

    if (!plan->spare)
        plan->spare = clCreateBuffer(gpu->public.context, CL_MEM_READ_WRITE, chunk_bytes, NULL, &code);
    if (code == CL_SUCCESS && bytes < chunk_bytes)
        code = clEnqueueFillBuffer(queue, plan->spare, &zero, sizeof zero, bytes, chunk_bytes - bytes, 0, NULL, NULL);
    if (code == CL_SUCCESS)
        code = clEnqueueCopyBuffer(queue, data, plan->spare, offset, 0, bytes, 0, NULL, NULL);
    return bf_cl_ok(code, "a copy for the FFT", error) && run(plan, plan->spare, 0, direction, error) &&
           bf_cl_ok(clEnqueueCopyBuffer(queue, plan->spare, data, 0, offset, bytes, 0, NULL, NULL),
                    "a copy for the FFT", error);
}

gboolean bf_gpu_fft(BfGpu *gpu, cl_mem data, gsize offset, const gint64 size[3], gint64 count, BfDirection direction,
                    GError **error)
{
    const gsize each = size[0] * size[1] * size[2] * sizeof(cl_float2);
    if (each == sizeof(cl_float2))
        return TRUE;

    BfFftPlan *plan = plan_for(gpu, size, direction, BF_BOTH_DIRECTIONS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&plan->lock);
    gboolean ok = plan->vkfft || build(gpu, plan, error);

    for (gint64 done = 0; ok && done < count; done += plan->chunk, offset += plan->chunk * each) {
        const gint64 now = MIN(plan->chunk, count - done);
        /* VkFFT's offsets count complex values, from a 32-bit number of bytes. */
        if (now == plan->chunk && offset <= G_MAXUINT32 && offset % sizeof(cl_float2) == 0)
            ok = run(plan, data, offset, direction, error);
        else
            ok = run_in_spare(gpu, plan, data, offset, now * each, plan->chunk * each, direction, error);
    }
    return ok;
}
