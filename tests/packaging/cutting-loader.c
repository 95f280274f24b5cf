/* Preloaded: treats OCL_ICD_FILENAMES as the OpenCL loader of CUDA 13 does. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int clGetPlatformIDs(unsigned most, void *platforms, unsigned *count)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);

    for (char *rest = getenv("OCL_ICD_FILENAMES"); rest;)
        strsep(&rest, ":");
    return ((__typeof__(&clGetPlatformIDs))dlsym(loader, "clGetPlatformIDs"))(most, platforms, count);
}
