/* The little of VkFFT that we use. Its header is large, so one file alone includes it. */
#pragma once

#include "gpu.h"

typedef struct BfVkfft BfVkfft;

/* Sets of directions have the bit 1 << direction for each. */
enum { BF_BOTH_DIRECTIONS = 1 << BF_FORWARD | 1 << BF_INVERSE };

/* These return VkFFT's result code, 0 on success. A plan is for one thread at a time. */
int bf_vkfft_new(BfGpu *gpu, const gint64 size[3], gint64 count, int directions, BfVkfft **plan);
int bf_vkfft_run(BfVkfft *plan, cl_mem data, gsize offset, BfDirection direction);
void bf_vkfft_free(BfVkfft *plan);
