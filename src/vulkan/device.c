/* Logical devices, and waiting for them. */
#include "vulkan/codecs/codecs.h"
#include "vulkan/queue.h"
#include "vulkan/tables.h"

#include <errno.h>
#include <time.h>

enum { NANOSECONDS = 1000000000 };

static void release_device(void *self)
{
    VkDevice device = self;
    memory_release(&device->machine.memory);
    context_release(&device->context);
    pthread_cond_destroy(&device->changed);
    pthread_mutex_destroy(&device->lock);
    pthread_mutex_destroy(&device->machine_lock);
}

static void start_machine(VkDevice device)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&device->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->machine_lock, NULL);
    context_init(&device->context, NULL);
    Device *machine = &device->machine;
    const Settings *settings = device->settings;
    device_init(machine, &device->context);
    /* A real program's launch may be long. It is each workgroup that must end. */
    machine->launch_limit = UINT64_MAX;
    machine->step_limit = settings->max_steps ? settings->max_steps : machine->step_limit;
    machine->decode_block = decode_block;
    /* Real programs compute with the unwritten part of a tile, and drop the result. */
    machine->allows_garbage = true;
    machine->seed = settings->seed;
    machine->threads = (uint32_t)MIN(settings->jobs, UINT32_MAX);
    machine->counts_cycles = settings->capture;
}

VkResult shoal_CreateDevice(Call *call, VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                            VkDevice *made)
{
    VkDevice device = NEW_OBJECT(call, VkDevice, release_device);
    device->physical = physical;
    device->settings = &physical->instance->settings;
    start_machine(device);
    memcpy(device->extensions, physical->instance->extensions, sizeof(device->extensions));
    enable_extensions(call, physical->extensions, info->enabledExtensionCount, info->ppEnabledExtensionNames,
                      device->extensions);
    VkPhysicalDeviceFeatures2 chain = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, (void *)info->pNext};
    if (info->pEnabledFeatures)
        chain.features = *info->pEnabledFeatures;
    enable_features(call, &physical->features, &chain, &device->features);
    device->queue = queue_new(call, device);
    object_adopt(device, device->queue);
    *made = device;
    return VK_SUCCESS;
}

uint64_t host_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec;
}

void device_begin_change(VkDevice device)
{
    pthread_mutex_lock(&device->lock);
}

void device_end_change(VkDevice device)
{
    pthread_cond_broadcast(&device->changed);
    pthread_mutex_unlock(&device->lock);
}

VkResult device_await(VkDevice device, uint64_t timeout, bool (*is_met)(const void *data), const void *data)
{
    uint64_t end = host_nanoseconds() + MIN(timeout, INT64_MAX / 2);
    struct timespec deadline = {(time_t)(end / NANOSECONDS), (long)(end % NANOSECONDS)};
    VkResult result = VK_TIMEOUT;
    pthread_mutex_lock(&device->lock);
    for (bool is_late = !timeout;;) {
        if (device->is_lost || is_met(data))
            result = device->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
        if (result != VK_TIMEOUT || is_late)
            break;
        is_late = pthread_cond_timedwait(&device->changed, &device->lock, &deadline) == ETIMEDOUT;
    }
    pthread_mutex_unlock(&device->lock);
    return result;
}
