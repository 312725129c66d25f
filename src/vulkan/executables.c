/* VK_KHR_pipeline_executable_properties: each stage's statistics and assembly. */
#include "vulkan/pipeline.h"

#include <stdio.h>

#define SET_TEXT(field, text) snprintf(field, sizeof(field), "%s", text)

static const struct {
    const char *name;
    VkShaderStageFlags flag;
} STAGES[PIPELINE_STAGES] = {
    [STAGE_COMPUTE] = {"Compute shader", VK_SHADER_STAGE_COMPUTE_BIT},
    [STAGE_VERTEX] = {"Vertex shader", VK_SHADER_STAGE_VERTEX_BIT},
    [STAGE_FRAGMENT] = {"Fragment shader", VK_SHADER_STAGE_FRAGMENT_BIT},
};

VkResult shoal_GetPipelineExecutableProperties(Call *call, VkDevice device, const VkPipelineInfoKHR *info,
                                               uint32_t *count, VkPipelineExecutablePropertiesKHR *list)
{
    Enumeration out = enumeration(count, list, sizeof(*list));
    for (unsigned i = 0; i < PIPELINE_STAGES; i++) {
        const Variant *variant = info->pipeline->stages[i].variants;
        VkPipelineExecutablePropertiesKHR *item = variant ? enumeration_add(&out) : NULL;
        if (!item)
            continue;
        item->stages = STAGES[i].flag;
        item->subgroupSize = variant->program->wave_size;
        SET_TEXT(item->name, STAGES[i].name);
        snprintf(item->description, sizeof(item->description), "Compiled by shoal for %s",
                 device->physical->chip.target->name);
    }
    return out.result;
}

static const PipelineStage *find_executable(Call *call, const VkPipelineExecutableInfoKHR *info)
{
    for (uint32_t i = 0, index = 0; i < PIPELINE_STAGES; i++)
        if (info->pipeline->stages[i].variants && index++ == info->executableIndex)
            return &info->pipeline->stages[i];
    fail(&call->context, STATUS_INVALID, "the pipeline has no executable %u", info->executableIndex);
}

VkResult shoal_GetPipelineExecutableStatistics(Call *call, VkDevice device,
                                               const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                                               VkPipelineExecutableStatisticKHR *list)
{
    const NamedValues *figures = &find_executable(call, info)->variants->statistics;
    Enumeration out = enumeration(count, list, sizeof(*list));
    for (uint32_t i = 0; i < figures->count; i++) {
        VkPipelineExecutableStatisticKHR *item = enumeration_add(&out);
        if (!item)
            continue;
        SET_TEXT(item->name, figures->items[i].name);
        snprintf(item->description, sizeof(item->description), "The column %s of shoal stats",
                 figures->items[i].name);
        item->format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR;
        item->value.u64 = figures->items[i].value;
    }
    return out.result;
}

typedef struct Listed {
    const PipelineStage *stage;
    Buffer text;
} Listed;

static void list_assembly(Context *context, void *data)
{
    Listed *listed = data;
    Build build = stage_compile(context, listed->stage, &listed->stage->variants->options);
    listed->text = build_assembly(&build);
}

/* Few applications ask for the assembly, so the stage is compiled again for it. */
VkResult
shoal_GetPipelineExecutableInternalRepresentations(Call *call, VkDevice device,
                                                   const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                                                   VkPipelineExecutableInternalRepresentationKHR *list)
{
    Enumeration out = enumeration(count, list, sizeof(*list));
    if (!enumeration_add(&out))
        return out.result;
    Listed listed = {find_executable(call, info)};
    Status status = context_run_isolated(&call->context, list_assembly, &listed);
    if (status != STATUS_OK)
        fail(&call->context, status, "%s", call->context.message);
    SET_TEXT(list->name, "Assembly");
    SET_TEXT(list->description, "The machine code, with its source lines");
    list->isText = true;
    if (list->pData)
        snprintf(list->pData, list->dataSize, "%s", listed.text.data);
    if (list->pData && list->dataSize <= listed.text.size)
        return VK_INCOMPLETE;
    list->dataSize = listed.text.size + 1;
    return VK_SUCCESS;
}
