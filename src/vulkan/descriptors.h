/* Descriptor sets and their layouts.
 *
 * A set holds the runtime's Descriptors by value, so one may outlive its view or sampler. Each launch takes
 * those that its shaders name, and the chip's driver in src/runtime writes the hardware's words from them. */
#ifndef SHOAL_VULKAN_DESCRIPTORS_H
#define SHOAL_VULKAN_DESCRIPTORS_H

#include "vulkan/memory.h"

typedef struct LayoutBinding {
    uint32_t number;
    VkDescriptorType type;
    uint32_t count;         /* bytes, of an inline uniform block */
    uint32_t first;         /* its first slot, or the byte at which its inline block starts */
    uint32_t first_dynamic; /* among the set's dynamic offsets */
    uint32_t first_sampler; /* among the layout's immutable samplers */
    bool has_immutable_samplers, has_variable_count;
} LayoutBinding;

/* Whatever needs a layout has a copy, since the application may destroy its own. */
typedef struct SetLayout {
    LayoutBinding *bindings; /* by number; none is empty */
    Sampler *samplers;
    uint32_t binding_count, sampler_count, dynamic_count;
    uint32_t slot_count, inline_bytes; /* with a variable count at its most */
} SetLayout;

struct VkDescriptorSetLayout_T {
    Object object;
    SetLayout layout;
};

struct VkPipelineLayout_T {
    Object object;
    SetLayout sets[MAX_BOUND_SETS];
    uint32_t set_count;
};

typedef struct Slot {
    bool is_written;
    Descriptor descriptor; /* without its place and kind */
} Slot;

typedef struct SetContents {
    SetLayout layout; /* with a variable count as allocated */
    Slot *slots;
    VkDeviceMemory inline_memory;
} SetContents;

struct VkDescriptorSet_T {
    Object object;
    VkDescriptorPool pool;
    SetContents contents;
};

typedef struct BoundSet {
    const SetContents *contents;
    const uint32_t *dynamic_offsets;
} BoundSet;

typedef struct PushedSet {
    SetContents contents;
    Slot slots[MAX_PUSH_DESCRIPTORS];
} PushedSet;

/* descriptor_layouts.c */

SetLayout set_layout_copy(Call *call, void *owner, const SetLayout *layout);
/* NULL if there is none of that number. */
const LayoutBinding *find_binding(const SetLayout *layout, uint32_t number);
/* Sets `slot_count` and `inline_bytes` from the bindings. */
void measure_set_layout(SetLayout *layout);

/* descriptor_updates.c */

void write_descriptors(const SetContents *set, const VkWriteDescriptorSet *write);
void write_with_template(const SetContents *set, VkDescriptorUpdateTemplate update, const void *data);
VkPipelineBindPoint template_bind_point(VkDescriptorUpdateTemplate update);

static inline bool is_dynamic_buffer(VkDescriptorType type)
{
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

static inline bool is_inline_block(const LayoutBinding *binding)
{
    return binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
}

#endif
