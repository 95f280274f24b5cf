/* Preloaded: counts the allocations of Beamflow and of GLib, and all new threads. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *pointer, size_t size);

static atomic_long allocations, threads;

static void note(void *caller)
{
    Dl_info library;

    if (dladdr(caller, &library) && (strstr(library.dli_fname, "libglib") || strstr(library.dli_fname, "beamflow")))
        allocations++;
}

void *malloc(size_t size)
{
    note(__builtin_return_address(0));
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    note(__builtin_return_address(0));
    return __libc_calloc(count, size);
}

void *realloc(void *pointer, size_t size)
{
    note(__builtin_return_address(0));
    return __libc_realloc(pointer, size);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *data)
{
    threads++;
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, start, data);
}

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "%ld %ld\n", (long)allocations, (long)threads);
}
