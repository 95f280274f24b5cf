/* Marks a function whose loops are worth a second build for wider vectors. The loader picks that where it runs, and
 * both give the same bits. The function must be static, or GCC exports it. */
#pragma once

#include <glib.h>

/* The loader picks before it has linked ThreadSanitizer's calls, which GCC also puts into the code that picks. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif
