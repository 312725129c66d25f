/* Tuning the C library's allocator. */
#ifndef SHOAL_HOST_HEAP_H
#define SHOAL_HOST_HEAP_H

#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

/* For a command that makes many contexts. Otherwise the larger blocks of each go back to the kernel, and the
 * next faults them in again. */
static inline void keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

#endif
