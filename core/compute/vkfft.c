#include "vkfft.h"

#include <locale.h>

/* VkFFT 1.2.26 sets the process's locale to print kernel source, and does not restore it. We give
 * the planning thread the C locale instead. It has no other global state, so plans build side by side. */
#define setlocale(category, name) setlocale(category, NULL)
#define VKFFT_BACKEND 3
#include <vkFFT.h>

struct BfVkfft {
    VkFFTApplication application;
    /* VkFFT keeps pointers to these. */
    BfDevice device;
    cl_platform_id platform;
    cl_mem buffer;
    uint64_t bytes;
};

int bf_vkfft_new(BfGpu *gpu, const gint64 size[3], gint64 count, int directions, BfVkfft **result)
{
    BfVkfft *plan = *result = g_new0(BfVkfft, 1);
    VkFFTConfiguration configuration = {0};

    plan->device = gpu->public;
    plan->platform = gpu->info->platform;
    plan->bytes = count * size[0] * size[1] * size[2] * sizeof(cl_float2);
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > 1)
            configuration.size[configuration.FFTdim++] = size[axis];
    configuration.numberBatches = count;
    configuration.makeForwardPlanOnly = directions == 1 << BF_FORWARD;
    configuration.makeInversePlanOnly = directions == 1 << BF_INVERSE;
    configuration.platform = &plan->platform;
    configuration.device = &plan->device.device;
    configuration.context = &plan->device.context;
    configuration.bufferSize = &plan->bytes;
    configuration.specifyOffsetsAtLaunch = 1;
    /* Tables made in double precision: a GPU's fast sine would cost two digits. */
    configuration.useLUT = 1;

    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), users = uselocale(plain);
    const VkFFTResult code = initializeVkFFT(&plan->application, configuration);
    uselocale(users);
    freelocale(plain);
    if (code != VKFFT_SUCCESS)
        g_clear_pointer(result, g_free);
    return (int)code;
}

int bf_vkfft_run(BfVkfft *plan, cl_mem data, gsize offset, BfDirection direction)
{
    plan->buffer = data;
    VkFFTLaunchParams launch = {.commandQueue = &plan->device.queue, .buffer = &plan->buffer, .bufferOffset = offset};
    return (int)VkFFTAppend(&plan->application, direction == BF_FORWARD ? -1 : 1, &launch);
}

void bf_vkfft_free(BfVkfft *plan)
{
    deleteVkFFT(&plan->application);
    g_free(plan);
}
