/* Built OpenCL programs, cached in memory and on disk. */
#pragma once

#include "gpu.h"

struct BfProgram {
    cl_program program;
    char *label;
    char **kernels; /* in the order of the source */
};

/* The program for `source`, which bf_source_expand() made. The GPU node owns it. Thread-safe. */
BfProgram *bf_gpu_program(BfGpu *gpu, const char *source, const char *label, const char *options, GError **error);

void bf_program_free(BfProgram *program);
