/* Sorting. libc's qsort() may allocate behind the caller's allocator, and orders equal items as it likes. */
#ifndef SHOAL_SUPPORT_SORT_H
#define SHOAL_SUPPORT_SORT_H

#include "support/context.h"

/* Equal items keep their order. `items` may be NULL if there are none. */
void sort_stably(Context *context, void *items, size_t count, size_t item_size,
                 int (*compare)(const void *, const void *));

#endif
