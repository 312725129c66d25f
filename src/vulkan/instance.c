/* The instance, which takes its settings from the environment. */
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

static const char *text_setting(Call *call, VkInstance instance, const char *name)
{
    const char *value = getenv(name);
    return value && *value ? object_copy(call, instance, value, strlen(value) + 1) : NULL;
}

static uint64_t number_setting(Call *call, const char *name)
{
    const char *value = getenv(name);
    uint64_t number = 0;
    if (value && *value && !parse_unsigned(value, &number))
        fail(&call->context, STATUS_USAGE, "%s takes a whole number, not '%s'", name, value);
    return number;
}

static Settings read_settings(Call *call, VkInstance instance)
{
    const char *target = text_setting(call, instance, "SHOAL_TARGET");
    const char *journal = text_setting(call, instance, "SHOAL_JOURNAL");
    return (Settings){
        .target = target_named(&call->context, target ? target : DEFAULT_TARGET),
        .checks = number_setting(call, "SHOAL_CHECK"),
        .journal = journal,
        .capture = journal ? text_setting(call, instance, "SHOAL_CAPTURE") : NULL,
        .max_steps = number_setting(call, "SHOAL_MAX_STEPS"),
        .seed = number_setting(call, "SHOAL_SEED"),
        .jobs = number_setting(call, "SHOAL_JOBS"),
    };
}

VkResult shoal_CreateInstance(Call *call, const VkInstanceCreateInfo *info, VkInstance *made)
{
    bool offered[EXTENSION_COUNT];
    list_instance_extensions(offered);
    VkInstance instance = NEW_OBJECT(call, VkInstance, NULL);
    enable_extensions(call, offered, info->enabledExtensionCount, info->ppEnabledExtensionNames,
                      instance->extensions);
    call->failure = VK_ERROR_INITIALIZATION_FAILED;
    instance->settings = read_settings(call, instance);
    call->failure = VK_SUCCESS;
    instance->physical = physical_device_new(call, instance, instance->settings.target);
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
