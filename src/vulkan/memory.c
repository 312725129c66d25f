/* Device memory: one heap, whose pages the host gives only once they are touched. */
#include "vulkan/memory.h"

#include <inttypes.h>
#include <sys/mman.h>

#define HEAP_BYTES (UINT64_C(16) << 30)

enum {
    HOST_ACCESS = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    OVERREAD_BYTES = 64, /* a wide scalar load may pass the end of its buffer */
};

static const VkPhysicalDeviceMemoryProperties MEMORY_PROPERTIES = {
    .memoryTypeCount = 3,
    .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
                    {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | HOST_ACCESS},
                    {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | HOST_ACCESS | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
    .memoryHeapCount = 1,
    .memoryHeaps = {{HEAP_BYTES, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}},
};

void shoal_GetPhysicalDeviceMemoryProperties(Call *call, VkPhysicalDevice physical,
                                             VkPhysicalDeviceMemoryProperties *out)
{
    *out = MEMORY_PROPERTIES;
}

void shoal_GetPhysicalDeviceMemoryProperties2(Call *call, VkPhysicalDevice physical,
                                              VkPhysicalDeviceMemoryProperties2 *out)
{
    out->memoryProperties = MEMORY_PROPERTIES;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        FIND_CHAINED(out, PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    if (budget)
        *budget = (VkPhysicalDeviceMemoryBudgetPropertiesEXT){
            budget->sType, budget->pNext, {HEAP_BYTES}, {physical->bytes_allocated}};
}

static uint64_t padded_size(VkDeviceMemory memory)
{
    if (memory->is_imported)
        return memory->size;
    return (memory->size + OVERREAD_BYTES + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

static void release_memory(void *self)
{
    VkDeviceMemory memory = self;
    VkDevice device = memory->device;
    if (memory->address) {
        pthread_mutex_lock(&device->machine_lock);
        memory_unmap(&device->machine.memory, memory->address);
        pthread_mutex_unlock(&device->machine_lock);
    }
    if (memory->bytes && !memory->is_imported)
        munmap(memory->bytes, padded_size(memory));
    device->physical->bytes_allocated -= memory->size;
}

static VkDeviceMemory new_memory(Call *call, VkDevice device, uint64_t size, void *imported, const char *name)
{
    VkDeviceMemory memory = NEW_OBJECT(call, VkDeviceMemory, release_memory);
    memory->device = device;
    memory->size = size;
    memory->is_imported = imported;
    uint64_t allocated = atomic_fetch_add(&device->physical->bytes_allocated, size) + size;
    if (allocated > HEAP_BYTES || size > MAX_ALLOCATION_BYTES)
        call_fail(call, VK_ERROR_OUT_OF_DEVICE_MEMORY, "the heap has no room for %" PRIu64 " bytes", size);
    void *bytes = imported ? imported
                           : mmap(NULL, padded_size(memory), PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        call_fail(call, VK_ERROR_OUT_OF_DEVICE_MEMORY, "the host has no room for %" PRIu64 " bytes", size);
    memory->bytes = bytes;
    pthread_mutex_lock(&device->machine_lock);
    memory->address = memory_map(&device->machine.memory, bytes, padded_size(memory), name);
    pthread_mutex_unlock(&device->machine_lock);
    if (!memory->address)
        call_fail(call, VK_ERROR_OUT_OF_HOST_MEMORY, "out of memory");
    return memory;
}

VkDeviceMemory device_memory_new(Call *call, VkDevice device, uint64_t size, const char *name)
{
    return new_memory(call, device, size, NULL, name);
}

VkResult shoal_AllocateMemory(Call *call, VkDevice device, const VkMemoryAllocateInfo *info,
                              VkDeviceMemory *made)
{
    const VkImportMemoryHostPointerInfoEXT *import = FIND_CHAINED(info, IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    void *imported = import && import->handleType ? import->pHostPointer : NULL;
    *made = new_memory(call, device, info->allocationSize, imported, "its VkDeviceMemory");
    return VK_SUCCESS;
}

VkResult shoal_GetMemoryHostPointerProperties(Call *call, VkDevice device,
                                              VkExternalMemoryHandleTypeFlagBits type, const void *pointer,
                                              VkMemoryHostPointerPropertiesEXT *out)
{
    out->memoryTypeBits = ALL_MEMORY_TYPES;
    return type == VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT ? VK_SUCCESS
                                                                          : VK_ERROR_INVALID_EXTERNAL_HANDLE;
}

VkResult shoal_MapMemory(Call *call, VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                         VkDeviceSize size, VkMemoryMapFlags flags, void **out)
{
    *out = memory->bytes + offset;
    return VK_SUCCESS;
}

/* Memory is always mapped, and coherent. */
void shoal_UnmapMemory(Call *call, VkDevice device, VkDeviceMemory memory)
{
}

VkResult shoal_FlushMappedMemoryRanges(Call *call, VkDevice device, uint32_t count,
                                       const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

VkResult shoal_InvalidateMappedMemoryRanges(Call *call, VkDevice device, uint32_t count,
                                            const VkMappedMemoryRange *ranges)
{
    return VK_SUCCESS;
}

void shoal_GetDeviceMemoryCommitment(Call *call, VkDevice device, VkDeviceMemory memory, VkDeviceSize *out)
{
    *out = memory->size;
}

uint64_t shoal_GetDeviceMemoryOpaqueCaptureAddress(Call *call, VkDevice device,
                                                   const VkDeviceMemoryOpaqueCaptureAddressInfo *info)
{
    return 0;
}

void shoal_GetDeviceGroupPeerMemoryFeatures(Call *call, VkDevice device, uint32_t heap, uint32_t local,
                                            uint32_t remote, VkPeerMemoryFeatureFlags *out)
{
    *out = VK_PEER_MEMORY_FEATURE_COPY_SRC_BIT | VK_PEER_MEMORY_FEATURE_COPY_DST_BIT |
           VK_PEER_MEMORY_FEATURE_GENERIC_SRC_BIT | VK_PEER_MEMORY_FEATURE_GENERIC_DST_BIT;
}

void report_memory_requirements(uint64_t size, uint64_t alignment, VkMemoryRequirements2 *out)
{
    out->memoryRequirements =
        (VkMemoryRequirements){(size + alignment - 1) / alignment * alignment, alignment, ALL_MEMORY_TYPES};
    VkMemoryDedicatedRequirements *dedicated = FIND_CHAINED(out, MEMORY_DEDICATED_REQUIREMENTS);
    if (dedicated)
        dedicated->prefersDedicatedAllocation = dedicated->requiresDedicatedAllocation = false;
}
