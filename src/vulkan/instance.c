/* The instance. SHOAL_TARGET names the chip of its one physical device. */
#include "vulkan/tables.h"

#include <stdlib.h>

static void list_instance_extensions(bool offered[EXTENSION_COUNT])
{
    for (unsigned i = 0; i < EXTENSION_COUNT; i++)
        offered[i] = extension_table[i].is_for_instance;
}

VkResult shoal_EnumerateInstanceVersion(Call *call, uint32_t *version)
{
    *version = VK_MAKE_API_VERSION(0, 1, 3, VK_HEADER_VERSION);
    return VK_SUCCESS;
}

VkResult shoal_EnumerateInstanceLayerProperties(Call *call, uint32_t *count, VkLayerProperties *layers)
{
    *count = 0;
    return VK_SUCCESS;
}

VkResult shoal_EnumerateInstanceExtensionProperties(Call *call, const char *layer, uint32_t *count,
                                                    VkExtensionProperties *list)
{
    bool offered[EXTENSION_COUNT];
    list_instance_extensions(offered);
    return layer ? VK_ERROR_LAYER_NOT_PRESENT : report_extensions(offered, true, count, list);
}

VkResult shoal_CreateInstance(Call *call, const VkInstanceCreateInfo *info, VkInstance *made)
{
    bool offered[EXTENSION_COUNT];
    list_instance_extensions(offered);
    VkInstance instance = NEW_OBJECT(call, VkInstance, NULL);
    enable_extensions(call, offered, info->enabledExtensionCount, info->ppEnabledExtensionNames,
                      instance->extensions);
    const char *name = getenv("SHOAL_TARGET");
    call->failure = VK_ERROR_INITIALIZATION_FAILED;
    const Target *target = target_named(&call->context, name && *name ? name : DEFAULT_TARGET);
    call->failure = VK_SUCCESS;
    instance->physical = physical_device_new(call, instance, target);
    object_adopt(instance, instance->physical);
    *made = instance;
    return VK_SUCCESS;
}

VkResult shoal_EnumeratePhysicalDevices(Call *call, VkInstance instance, uint32_t *count,
                                        VkPhysicalDevice *list)
{
    Enumeration out = enumeration(count, list, sizeof(*list));
    if (enumeration_add(&out))
        *list = instance->physical;
    return out.result;
}

VkResult shoal_EnumeratePhysicalDeviceGroups(Call *call, VkInstance instance, uint32_t *count,
                                             VkPhysicalDeviceGroupProperties *list)
{
    Enumeration out = enumeration(count, list, sizeof(*list));
    if (enumeration_add(&out))
        *list = (VkPhysicalDeviceGroupProperties){list->sType, list->pNext, 1, {instance->physical}};
    return out.result;
}
