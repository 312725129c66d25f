/* What the library exports: the loader's ways to find every other function. */
#include "vulkan/tables.h"

#define EXPORTED __attribute__((visibility("default"))) VKAPI_ATTR

enum { OLDEST_LOADER_INTERFACE = 4, LOADER_INTERFACE = 5 };

EXPORTED VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    *version = MIN(*version, LOADER_INTERFACE);
    return *version < OLDEST_LOADER_INTERFACE ? VK_ERROR_INCOMPATIBLE_DRIVER : VK_SUCCESS;
}

static const EntryPointInfo *find_from(const EntryPointInfo *entry, const char *name)
{
    while (entry->name && strcmp(entry->name, name) != 0)
        entry++;
    return entry;
}

/* The loader hides the commands of instance extensions that are not enabled. */
PFN_vkVoidFunction entry_vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    return find_from(entry_point_table, name)->function;
}

EXPORTED PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    return entry_vkGetInstanceProcAddr(instance, name);
}

EXPORTED PFN_vkVoidFunction VKAPI_CALL vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name)
{
    const EntryPointInfo *entry = find_from(entry_point_table, name);
    return entry->level == LEVEL_PHYSICAL_DEVICE ? entry->function : NULL;
}

PFN_vkVoidFunction entry_vkGetDeviceProcAddr(VkDevice device, const char *name)
{
    for (const EntryPointInfo *entry = find_from(entry_point_table, name); entry->level == LEVEL_DEVICE;
         entry = find_from(entry + 1, name)) {
        if (entry->extension == EXTENSION_COUNT || device->extensions[entry->extension])
            return entry->function;
    }
    return NULL;
}
