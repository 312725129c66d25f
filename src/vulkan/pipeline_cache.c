/* Pipeline caches hold a header and nothing else: every pipeline is compiled when it is created. */
#include "vulkan/device.h"

struct VkPipelineCache_T {
    Object object;
};

VkResult shoal_CreatePipelineCache(Call *call, VkDevice device, const VkPipelineCacheCreateInfo *info,
                                   VkPipelineCache *made)
{
    *made = NEW_OBJECT(call, VkPipelineCache, NULL);
    return VK_SUCCESS;
}

VkResult shoal_MergePipelineCaches(Call *call, VkDevice device, VkPipelineCache into, uint32_t count,
                                   const VkPipelineCache *caches)
{
    return VK_SUCCESS;
}

VkResult shoal_GetPipelineCacheData(Call *call, VkDevice device, VkPipelineCache cache, size_t *size,
                                    void *data)
{
    const Properties *properties = &device->physical->properties;
    VkPipelineCacheHeaderVersionOne header = {sizeof(header), VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                              properties->vendorID, properties->deviceID};
    memcpy(header.pipelineCacheUUID, properties->pipelineCacheUUID, VK_UUID_SIZE);
    if (data && *size < sizeof(header)) {
        *size = 0;
        return VK_INCOMPLETE;
    }
    if (data)
        memcpy(data, &header, sizeof(header));
    *size = sizeof(header);
    return VK_SUCCESS;
}
