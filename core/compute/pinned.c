/* The driver gets our own huge pages. It pins and releases them faster than the small ones that it would choose. */
#include "pinned.h"

#include <sys/mman.h>

typedef struct {
    void *start;
    gsize bytes;
} Mapping;

/* A driver may use the pages for a while after the buffer's release. */
static void CL_CALLBACK unmap(cl_mem buffer G_GNUC_UNUSED, void *data)
{
    g_autofree Mapping *mapping = data;
    munmap(mapping->start, mapping->bytes);
}

static void *map(Mapping *mapping, gsize bytes)
{
    const gsize alignment = bytes >= BF_HUGE_PAGE ? BF_HUGE_PAGE : 1;

    mapping->bytes = bytes + alignment - 1;
    mapping->start = mmap(NULL, mapping->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping->start == MAP_FAILED)
        return NULL;
    char *pages = (char *)mapping->start + -(guintptr)mapping->start % alignment;
    /* A mapping's first fault holds up all other threads that map or pin, so it had better be on a small page. */
    madvise(mapping->start, mapping->bytes, MADV_NOHUGEPAGE);
    ((volatile char *)mapping->start)[pages == mapping->start ? mapping->bytes - 1 : 0] = 0;
    /* After a fork, an older Linux moves a page that we write to, and the device would go on with the child's. */
    madvise(mapping->start, mapping->bytes, MADV_DONTFORK);
    madvise(pages, bytes, MADV_HUGEPAGE);
    /* Threads can touch their pages side by side, but take turns in the driver. */
    return memset(pages, 0, bytes);
}

cl_mem bf_pin(BfGpu *gpu, gsize bytes, void **host, cl_int *code)
{
    g_autofree Mapping *mapping = g_new(Mapping, 1);
    void *pages = map(mapping, bytes);

    *code = CL_OUT_OF_HOST_MEMORY;
    if (!pages)
        return NULL;
    cl_mem buffer = clCreateBuffer(gpu->public.context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, pages, code);
    if (*code == CL_SUCCESS)
        *code = clSetMemObjectDestructorCallback(buffer, unmap, mapping);
    if (*code != CL_SUCCESS) {
        g_clear_pointer(&buffer, clReleaseMemObject);
        unmap(NULL, g_steal_pointer(&mapping));
        return NULL;
    }
    mapping = NULL;
    *host =
        clEnqueueMapBuffer(gpu->upload, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, NULL, NULL, code);
    if (*code != CL_SUCCESS)
        g_clear_pointer(&buffer, clReleaseMemObject);
    return buffer;
}

void bf_unpin(BfGpu *gpu, cl_mem buffer, void *host)
{
    clEnqueueUnmapMemObject(gpu->upload, buffer, host, 0, NULL, NULL);
    clFlush(gpu->upload);
    clReleaseMemObject(buffer);
}
