/* Where descriptors lie within their sets, on every target.
 *
 * A binding that the caller placed stays there. The others follow one another in order of their numbers, and
 * step over the placed ones. Resources of several kinds on one binding, as in a heap of mutable descriptors,
 * share its offset, and the stride of the largest. */
#ifndef SHOAL_OBJECT_DESCRIPTOR_LAYOUT_H
#define SHOAL_OBJECT_DESCRIPTOR_LAYOUT_H

#include "ir/options.h"

/* The elements that an unsized array has room for. A placed one ends sooner at the next placed binding. */
enum { UNSIZED_ARRAY_ROOM = 1024 };

typedef struct DescriptorSizes {
    uint32_t bytes[RESOURCE_KIND_COUNT];
    uint32_t align; /* of offsets and strides */
    bool one_table; /* each set starts where the one before ends */
} DescriptorSizes;

/* Gives each resource its offset and stride, and returns where the last set ends. `options` may be NULL. */
uint32_t lay_out_descriptors(Context *context, Interface *interface, const Options *options,
                             const DescriptorSizes *sizes);

#endif
