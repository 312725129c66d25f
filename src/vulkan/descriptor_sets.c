/* Descriptor pools and sets. A pool counts its sets, and lets them have as many descriptors as they like. */
#include "vulkan/descriptors.h"

struct VkDescriptorPool_T {
    Object object;
    uint32_t sets_left;
};

VkResult shoal_CreateDescriptorPool(Call *call, VkDevice device, const VkDescriptorPoolCreateInfo *info,
                                    VkDescriptorPool *made)
{
    *made = NEW_OBJECT(call, VkDescriptorPool, NULL);
    (*made)->sets_left = info->maxSets;
    return VK_SUCCESS;
}

VkResult shoal_ResetDescriptorPool(Call *call, VkDevice device, VkDescriptorPool pool,
                                   VkDescriptorPoolResetFlags flags)
{
    object_destroy_children(pool);
    return VK_SUCCESS;
}

static void release_set(void *self)
{
    ((VkDescriptorSet)self)->pool->sets_left++;
}

static VkDescriptorSet new_set(Call *call, VkDevice device, VkDescriptorPool pool, const SetLayout *given,
                               uint32_t variable_count)
{
    if (!pool->sets_left)
        call_fail(call, VK_ERROR_OUT_OF_POOL_MEMORY, "the pool is full");
    VkDescriptorSet set = NEW_OBJECT(call, VkDescriptorSet, release_set);
    set->pool = pool;
    pool->sets_left--;
    object_adopt(pool, set);
    SetLayout *layout = &set->contents.layout;
    *layout = set_layout_copy(call, set, given);
    if (layout->binding_count && layout->bindings[layout->binding_count - 1].has_variable_count) {
        layout->bindings[layout->binding_count - 1].count = variable_count;
        measure_set_layout(layout);
    }
    set->contents.slots = object_allocate(call, set, layout->slot_count * sizeof(Slot));
    if (layout->inline_bytes) {
        set->contents.inline_memory =
            device_memory_new(call, device, layout->inline_bytes, "its inline uniform block");
        object_adopt(set, set->contents.inline_memory);
    }
    return set;
}

VkResult shoal_AllocateDescriptorSets(Call *call, VkDevice device, const VkDescriptorSetAllocateInfo *info,
                                      VkDescriptorSet *made)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *counts =
        FIND_CHAINED(info, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    size_t bytes = info->descriptorSetCount * sizeof(*made);
    memset(made, 0, bytes);
    call->allocator = &info->descriptorPool->object.allocator;
    VkDescriptorSet *sets = arena_raw(&call->context.arena, bytes);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++)
        sets[i] = new_set(call, device, info->descriptorPool, &info->pSetLayouts[i]->layout,
                          counts && counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0);
    memcpy(made, sets, bytes);
    return VK_SUCCESS;
}

VkResult shoal_FreeDescriptorSets(Call *call, VkDevice device, VkDescriptorPool pool, uint32_t count,
                                  const VkDescriptorSet *sets)
{
    for (uint32_t i = 0; i < count; i++)
        object_destroy(sets[i]);
    return VK_SUCCESS;
}
