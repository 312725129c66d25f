/* Descriptor set layouts and pipeline layouts. */
#include "vulkan/images.h"

#include "support/bits.h"
#include "vulkan/descriptors.h"

#include <stdlib.h>

enum { INLINE_BLOCK_ALIGNMENT = 64 };

static int compare_numbers(const void *a, const void *b)
{
    uint32_t x = ((const LayoutBinding *)a)->number, y = ((const LayoutBinding *)b)->number;
    return (x > y) - (x < y);
}

const LayoutBinding *find_binding(const SetLayout *layout, uint32_t number)
{
    if (!layout->binding_count)
        return NULL;
    return bsearch(&(LayoutBinding){number}, layout->bindings, layout->binding_count, sizeof(LayoutBinding),
                   compare_numbers);
}

SetLayout set_layout_copy(Call *call, void *owner, const SetLayout *layout)
{
    SetLayout copy = *layout;
    copy.bindings = object_copy(call, owner, layout->bindings, layout->binding_count * sizeof(LayoutBinding));
    copy.samplers = object_copy(call, owner, layout->samplers, layout->sampler_count * sizeof(Sampler));
    return copy;
}

void measure_set_layout(SetLayout *layout)
{
    layout->slot_count = layout->inline_bytes = layout->dynamic_count = 0;
    for (uint32_t i = 0; i < layout->binding_count; i++) {
        LayoutBinding *binding = &layout->bindings[i];
        uint32_t *end = is_inline_block(binding) ? &layout->inline_bytes : &layout->slot_count;
        binding->first = *end;
        *end += is_inline_block(binding) ? round_up(binding->count, INLINE_BLOCK_ALIGNMENT) : binding->count;
        binding->first_dynamic = layout->dynamic_count;
        layout->dynamic_count += is_dynamic_buffer(binding->type) ? binding->count : 0;
    }
}

static bool has_immutable_samplers(const VkDescriptorSetLayoutBinding *given)
{
    return (given->descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
            given->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
           given->pImmutableSamplers;
}

static bool has_variable_count(const VkDescriptorSetLayoutCreateInfo *info, uint32_t index)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        FIND_CHAINED(info, DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    return flags && flags->bindingCount &&
           flags->pBindingFlags[index] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
}

VkResult shoal_CreateDescriptorSetLayout(Call *call, VkDevice device,
                                         const VkDescriptorSetLayoutCreateInfo *info,
                                         VkDescriptorSetLayout *made)
{
    VkDescriptorSetLayout self = NEW_OBJECT(call, VkDescriptorSetLayout, NULL);
    SetLayout *layout = &self->layout;
    VEC(Sampler) samplers = {0};
    layout->bindings = object_allocate(call, self, info->bindingCount * sizeof(LayoutBinding));
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        if (!given->descriptorCount)
            continue;
        layout->bindings[layout->binding_count++] = (LayoutBinding){
            given->binding,
            given->descriptorType,
            given->descriptorCount,
            .first_sampler = samplers.count,
            .has_immutable_samplers = has_immutable_samplers(given),
            .has_variable_count = has_variable_count(info, i),
        };
        for (uint32_t n = 0; has_immutable_samplers(given) && n < given->descriptorCount; n++)
            PUSH(&call->context.arena, samplers, given->pImmutableSamplers[n]->sampler);
    }
    qsort(layout->bindings, layout->binding_count, sizeof(LayoutBinding), compare_numbers);
    layout->samplers = object_copy(call, self, samplers.items, samplers.count * sizeof(Sampler));
    layout->sampler_count = samplers.count;
    measure_set_layout(layout);
    *made = self;
    return VK_SUCCESS;
}

void shoal_GetDescriptorSetLayoutSupport(Call *call, VkDevice device,
                                         const VkDescriptorSetLayoutCreateInfo *info,
                                         VkDescriptorSetLayoutSupport *out)
{
    const Properties *limits = &device->physical->properties;
    uint64_t fixed = 0, variable = 0;
    const VkDescriptorSetLayoutBinding *last = NULL;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *given = &info->pBindings[i];
        bool is_inline = given->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
        *(has_variable_count(info, i) ? &variable : &fixed) += is_inline ? 1 : given->descriptorCount;
        last = has_variable_count(info, i) ? given : last;
    }
    out->supported = fixed + variable <= limits->maxPerSetDescriptors;
    VkDescriptorSetVariableDescriptorCountLayoutSupport *room =
        FIND_CHAINED(out, DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
    if (!room)
        return;
    room->maxVariableDescriptorCount = 0;
    if (last && last->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        room->maxVariableDescriptorCount = limits->maxInlineUniformBlockSize;
    else if (last && out->supported)
        room->maxVariableDescriptorCount = limits->maxPerSetDescriptors - (uint32_t)fixed;
}

VkResult shoal_CreatePipelineLayout(Call *call, VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                    VkPipelineLayout *made)
{
    if (info->setLayoutCount > MAX_BOUND_SETS)
        fail(&call->context, STATUS_LIMIT, "%u sets are more than maxBoundDescriptorSets",
             info->setLayoutCount);
    VkPipelineLayout layout = NEW_OBJECT(call, VkPipelineLayout, NULL);
    layout->set_count = info->setLayoutCount;
    for (uint32_t i = 0; i < info->setLayoutCount; i++)
        if (info->pSetLayouts[i])
            layout->sets[i] = set_layout_copy(call, layout, &info->pSetLayouts[i]->layout);
    *made = layout;
    return VK_SUCCESS;
}
