/* Lays out descriptor sets: groups resources by binding, checks the bindings that the caller placed, and fits
 * the others around them in one sweep by offset. */
#include "object/descriptor_layout.h"

#include "support/sort.h"

#include <inttypes.h>
#include <stdlib.h>

/* One binding, and the bytes that it takes. */
typedef struct Binding {
    uint32_t set, number;
    Resource *resources; /* none if the caller placed it for another shader */
    uint32_t resource_count;
    uint32_t length, stride; /* a length of 0 for an unsized array */
    bool is_placed;
    uint64_t offset, end;
} Binding;

typedef VEC(Binding) Bindings;

static uint64_t room_of(const Binding *binding)
{
    return (uint64_t)(binding->length ? binding->length : UNSIZED_ARRAY_ROOM) * binding->stride;
}

static int compare_numbers(const void *first, const void *second)
{
    const Binding *a = first, *b = second;
    if (a->set != b->set)
        return a->set < b->set ? -1 : 1;
    return a->number < b->number ? -1 : a->number > b->number;
}

static int compare_offsets(const void *first, const void *second)
{
    const Binding *a = *(const Binding *const *)first, *b = *(const Binding *const *)second;
    return a->offset < b->offset ? -1 : a->offset > b->offset;
}

static void add_resource(Binding *binding, const Resource *resource, const DescriptorSizes *sizes)
{
    bool is_sized = resource->count && (binding->length || !binding->resource_count);
    binding->length = is_sized ? MAX(binding->length, resource->count) : 0;
    binding->stride = MAX(binding->stride, sizes->bytes[resource->kind]);
    binding->resource_count++;
    if (resource->has_offset) {
        binding->is_placed = true;
        binding->offset = resource->offset;
    }
}

static void place(Context *context, Binding *binding, const BindingOffset *given)
{
    if (given->stride && given->stride < binding->stride && binding->resources)
        fail(context, STATUS_USAGE,
             "set %u, binding %u: a stride of %u is less than its descriptors' %u bytes", given->set,
             given->binding, given->stride, binding->stride);
    binding->is_placed = true;
    binding->offset = given->offset;
    binding->stride = given->stride ? given->stride : binding->stride;
}

/* By set and number. What lies at a placed binding that the shader does not use is unknown, so it is taken
 * for one descriptor of the largest kind. */
static Bindings list_bindings(Context *context, Interface *interface, const Options *options,
                              const DescriptorSizes *sizes)
{
    Bindings bindings = {0};
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        Resource *resource = &interface->resources.items[i];
        if (!i || !same_binding(resource - 1, resource))
            PUSH(&context->scratch, bindings, (Binding){resource->set, resource->binding, resource});
        add_resource(&LAST(bindings), resource, sizes);
    }
    sort_stably(context, bindings.items, bindings.count, sizeof(Binding), compare_numbers);
    uint32_t used = bindings.count;
    for (uint32_t i = 0; used && options && i < options->layout_count; i++) {
        const BindingOffset *given = &options->layout[i];
        Binding unused = {given->set, given->binding, .length = 1,
                          .stride = sizes->bytes[RESOURCE_COMBINED_IMAGE_SAMPLER]};
        Binding *binding = bsearch(&unused, bindings.items, used, sizeof(Binding), compare_numbers);
        if (!binding) {
            PUSH(&context->scratch, bindings, unused);
            binding = &LAST(bindings);
        }
        place(context, binding, given);
    }
    sort_stably(context, bindings.items, bindings.count, sizeof(Binding), compare_numbers);
    return bindings;
}

/* Finds the ends of a set's placed bindings, which are in order of offset. */
static void check_placed(Context *context, Binding **placed, uint32_t count, uint32_t align)
{
    Binding *previous = NULL;
    for (uint32_t i = 0; i < count; i++) {
        Binding *binding = placed[i];
        binding->end = binding->offset + room_of(binding);
        if (!binding->resources)
            continue;
        if (binding->offset % align || binding->stride % align)
            fail(context, STATUS_USAGE,
                 "set %u, binding %u: on this target a descriptor's %s must be a multiple of %u",
                 binding->set, binding->number, binding->offset % align ? "offset" : "stride", align);
        if (previous && !previous->length)
            previous->end = MAX(MIN(previous->end, binding->offset), previous->offset + previous->stride);
        if (previous && previous->end > binding->offset)
            fail(context, STATUS_USAGE,
                 "set %u: binding %u, at bytes %" PRIu64 " to %" PRIu64 ", overlaps binding %u, at %" PRIu64,
                 binding->set, previous->number, previous->offset, previous->end - 1, binding->number,
                 binding->offset);
        previous = binding;
    }
}

static uint64_t lay_out_set(Context *context, Binding *bindings, uint32_t count, uint64_t end, uint32_t align)
{
    VEC(Binding *) placed = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (bindings[i].is_placed)
            PUSH(&context->scratch, placed, &bindings[i]);
    }
    sort_stably(context, placed.items, placed.count, sizeof(Binding *), compare_offsets);
    check_placed(context, placed.items, placed.count, align);

    uint32_t ahead = 0; /* the first placed binding that may be in the way */
    for (Binding *binding = bindings; binding < bindings + count; binding++) {
        if (!binding->resources)
            continue;
        if (!binding->is_placed) {
            for (; ahead < placed.count && placed.items[ahead]->offset < end + room_of(binding); ahead++)
                end = MAX(end, (placed.items[ahead]->end + align - 1) / align * align);
            binding->offset = end;
            binding->end = end + room_of(binding);
        }
        end = MAX(end, binding->end);
        if (end > INT32_MAX)
            fail(context, STATUS_LIMIT, "descriptor set %u is larger than 2 GiB", binding->set);
        for (uint32_t i = 0; i < binding->resource_count; i++) {
            binding->resources[i].has_offset = binding->is_placed;
            binding->resources[i].offset = (uint32_t)binding->offset;
            binding->resources[i].stride = binding->stride;
        }
    }
    return end;
}

uint32_t lay_out_descriptors(Context *context, Interface *interface, const Options *options,
                             const DescriptorSizes *sizes)
{
    Bindings bindings = list_bindings(context, interface, options, sizes);
    uint64_t end = 0;
    for (uint32_t first = 0, next = 0; first < bindings.count; first = next) {
        while (next < bindings.count && bindings.items[next].set == bindings.items[first].set)
            next++;
        end = lay_out_set(context, bindings.items + first, next - first, sizes->one_table ? end : 0,
                          sizes->align);
    }
    return (uint32_t)end;
}
