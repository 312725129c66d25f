/* The tables that are generated from vk.xml. Each but the first ends with a row of zeros. */
#ifndef SHOAL_VULKAN_TABLES_H
#define SHOAL_VULKAN_TABLES_H

#include "vulkan/commands.h"

typedef struct ExtensionInfo {
    const char *name;
    uint32_t version;
    bool is_for_instance;
} ExtensionInfo;

typedef enum Level { LEVEL_INSTANCE, LEVEL_PHYSICAL_DEVICE, LEVEL_DEVICE } Level;

/* A name has a row for each extension that brings it. */
typedef struct EntryPointInfo {
    const char *name;
    PFN_vkVoidFunction function;
    ExtensionId extension; /* EXTENSION_COUNT in the core */
    Level level;
} EntryPointInfo;

/* A member of one of Vulkan's structures, and its place in Features or Properties. */
typedef struct FlatMember {
    VkStructureType structure;
    uint16_t offset, flat_offset, size;
    const char *name;
} FlatMember;

/* What may be chained to a command's arguments. */
typedef struct ChainedStructure {
    VkStructureType type;
    size_t size;
    KeepFunction *keep;
} ChainedStructure;

extern const ExtensionInfo extension_table[EXTENSION_COUNT];
extern const EntryPointInfo entry_point_table[];
extern const FlatMember feature_members[], property_members[];
extern const ChainedStructure chained_structures[];

/* entry_points.c */

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL entry_vkGetInstanceProcAddr(VkInstance instance, const char *name);
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL entry_vkGetDeviceProcAddr(VkDevice device, const char *name);

/* capabilities.c */

/* Fill in the structures of a chain. */
void report_members(const FlatMember *members, const void *flat, void *chain);
VkResult report_extensions(const bool offered[EXTENSION_COUNT], bool for_instance, uint32_t *count,
                           VkExtensionProperties *list);
/* These fail, naming what is asked for and not offered. */
void enable_features(Call *call, const Features *offered, const void *chain, Features *enabled);
void enable_extensions(Call *call, const bool offered[EXTENSION_COUNT], uint32_t count,
                       const char *const *names, bool enabled[EXTENSION_COUNT]);

#endif
