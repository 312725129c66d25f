/* A merge sort from the bottom up, to and fro between the items and a copy in the scratch arena. */
#include "support/sort.h"

void sort_stably(Context *context, void *items, size_t count, size_t item_size,
                 int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    ArenaMark mark = arena_mark(&context->scratch);
    size_t size = count * item_size;
    char *from = items, *to = arena_raw(&context->scratch, size);
    for (size_t run = item_size; run < size; run *= 2) {
        for (size_t out = 0; out < size;) {
            size_t left = out, middle = MIN(left + run, size), right = middle, end = MIN(middle + run, size);
            for (; out < end; out += item_size) {
                bool takes_left = right == end || (left < middle && compare(from + left, from + right) <= 0);
                size_t *next = takes_left ? &left : &right;
                memcpy(to + out, from + *next, item_size);
                *next += item_size;
            }
        }
        char *merged = to;
        to = from;
        from = merged;
    }
    if (from != items)
        memcpy(items, from, size);
    arena_rewind(&context->scratch, mark);
}
