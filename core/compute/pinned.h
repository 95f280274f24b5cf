/* Host memory that a GPU copies at full speed. */
#pragma once

#include "gpu.h"

enum { BF_HUGE_PAGE = 2 << 20 };

/* The buffer behind `bytes` of it, which are mapped for good at `host`. NULL if that fails. */
cl_mem bf_pin(BfGpu *gpu, gsize bytes, void **host, cl_int *code);
void bf_unpin(BfGpu *gpu, cl_mem buffer, void *host);
