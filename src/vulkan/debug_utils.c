/* VK_EXT_debug_utils, of which the driver wants only the names of pipelines. The loader serves the
 * messengers. */
#include "vulkan/capture.h"

struct VkDebugUtilsMessengerEXT_T {
    Object object;
};

VkResult shoal_SetDebugUtilsObjectName(Call *call, VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    if (info->objectType != VK_OBJECT_TYPE_PIPELINE)
        return VK_SUCCESS;
    VkPipeline pipeline = (VkPipeline)(uintptr_t)info->objectHandle;
    const char *name = info->pObjectName;
    pipeline->name = name && *name ? object_copy(call, pipeline, name, strlen(name) + 1) : NULL;
    capture_pipeline(pipeline);
    return VK_SUCCESS;
}

VkResult shoal_SetDebugUtilsObjectTag(Call *call, VkDevice device, const VkDebugUtilsObjectTagInfoEXT *info)
{
    return VK_SUCCESS;
}

VkResult shoal_CreateDebugUtilsMessenger(Call *call, VkInstance instance,
                                         const VkDebugUtilsMessengerCreateInfoEXT *info,
                                         VkDebugUtilsMessengerEXT *made)
{
    *made = NEW_OBJECT(call, VkDebugUtilsMessengerEXT, NULL);
    return VK_SUCCESS;
}

void shoal_SubmitDebugUtilsMessage(Call *call, VkInstance instance,
                                   VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                   VkDebugUtilsMessageTypeFlagsEXT types,
                                   const VkDebugUtilsMessengerCallbackDataEXT *message)
{
}

void shoal_QueueBeginDebugUtilsLabel(Call *call, VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
}

void shoal_QueueInsertDebugUtilsLabel(Call *call, VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
}

void shoal_QueueEndDebugUtilsLabel(Call *call, VkQueue queue)
{
}

void shoal_CmdBeginDebugUtilsLabel(Replay *replay, const VkDebugUtilsLabelEXT *label)
{
}

void shoal_CmdInsertDebugUtilsLabel(Replay *replay, const VkDebugUtilsLabelEXT *label)
{
}

void shoal_CmdEndDebugUtilsLabel(Replay *replay)
{
}
