/* Complex Fourier transforms on a device, through VkFFT. */
#pragma once

#include "gpu.h"

typedef struct BfFftPlan BfFftPlan;

/* Transforms `count` arrays of `size` in place, from the byte `offset` of `data` on. Thread-safe. */
gboolean bf_gpu_fft(BfGpu *gpu, cl_mem data, gsize offset, const gint64 size[3], gint64 count, BfDirection direction,
                    GError **error);

/* Begins to build the plan for that size and direction in the background. */
void bf_gpu_expect_fft(BfGpu *gpu, const gint64 size[3], BfDirection direction);

/* Returns when those plans are built. */
void bf_gpu_wait_for_ffts(BfGpu *gpu);

void bf_fft_plan_free(BfFftPlan *plan);
