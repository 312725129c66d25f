/* Features, properties and extensions, between the driver's flat lists and the application's structures. */
#include "vulkan/tables.h"

#include <stdio.h>

void report_members(const FlatMember *members, const void *flat, void *chain)
{
    for (VkBaseOutStructure *structure = chain; structure; structure = structure->pNext)
        for (const FlatMember *member = members; member->size; member++)
            if (member->structure == structure->sType)
                memcpy((char *)structure + member->offset, (const char *)flat + member->flat_offset,
                       member->size);
}

void enable_features(Call *call, const Features *offered, const void *chain, Features *enabled)
{
    for (const VkBaseInStructure *structure = chain; structure; structure = structure->pNext) {
        for (const FlatMember *member = feature_members; member->size; member++) {
            if (member->structure != structure->sType ||
                !*(const VkBool32 *)((const char *)structure + member->offset))
                continue;
            if (!*(const VkBool32 *)((const char *)offered + member->flat_offset))
                call_fail(call, VK_ERROR_FEATURE_NOT_PRESENT, "the feature %s is not offered", member->name);
            *(VkBool32 *)((char *)enabled + member->flat_offset) = VK_TRUE;
        }
    }
}

VkResult report_extensions(const bool offered[EXTENSION_COUNT], bool for_instance, uint32_t *count,
                           VkExtensionProperties *list)
{
    Enumeration out = enumeration(count, list, sizeof(*list));
    for (unsigned i = 0; i < EXTENSION_COUNT; i++) {
        if (!offered[i] || extension_table[i].is_for_instance != for_instance)
            continue;
        VkExtensionProperties *item = enumeration_add(&out);
        if (!item)
            continue;
        *item = (VkExtensionProperties){.specVersion = extension_table[i].version};
        snprintf(item->extensionName, sizeof(item->extensionName), "%s", extension_table[i].name);
    }
    return out.result;
}

void enable_extensions(Call *call, const bool offered[EXTENSION_COUNT], uint32_t count,
                       const char *const *names, bool enabled[EXTENSION_COUNT])
{
    for (uint32_t i = 0; i < count; i++) {
        unsigned id = 0;
        while (id < EXTENSION_COUNT && strcmp(extension_table[id].name, names[i]) != 0)
            id++;
        if (id == EXTENSION_COUNT || !offered[id])
            call_fail(call, VK_ERROR_EXTENSION_NOT_PRESENT, "the extension %s is not offered", names[i]);
        enabled[id] = true;
    }
}
