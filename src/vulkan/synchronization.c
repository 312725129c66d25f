/* Fences, semaphores, events and barriers. */
#include "vulkan/commands.h"
#include "vulkan/queue.h"

struct VkEvent_T {
    Object object;
    bool is_set;
};

VkResult shoal_CreateFence(Call *call, VkDevice device, const VkFenceCreateInfo *info, VkFence *made)
{
    *made = NEW_OBJECT(call, VkFence, NULL);
    (*made)->is_signalled = info->flags & VK_FENCE_CREATE_SIGNALED_BIT;
    return VK_SUCCESS;
}

VkResult shoal_ResetFences(Call *call, VkDevice device, uint32_t count, const VkFence *fences)
{
    device_begin_change(device);
    for (uint32_t i = 0; i < count; i++)
        fences[i]->is_signalled = false;
    device_end_change(device);
    return VK_SUCCESS;
}

typedef struct FenceWait {
    uint32_t count, needed;
    const VkFence *fences;
} FenceWait;

static bool are_signalled(const void *data)
{
    const FenceWait *wait = data;
    uint32_t signalled = 0;
    for (uint32_t i = 0; i < wait->count; i++)
        signalled += wait->fences[i]->is_signalled;
    return signalled >= wait->needed;
}

VkResult shoal_WaitForFences(Call *call, VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                             uint64_t timeout)
{
    return device_await(device, timeout, are_signalled, &(FenceWait){count, all ? count : 1, fences});
}

/* An application that spins on a status, as ggml does, would take a core from the simulator. */
enum { POLL_NANOSECONDS = 1000000 };

VkResult shoal_GetFenceStatus(Call *call, VkDevice device, VkFence fence)
{
    VkResult result = shoal_WaitForFences(call, device, 1, &fence, true, POLL_NANOSECONDS);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

VkResult shoal_CreateSemaphore(Call *call, VkDevice device, const VkSemaphoreCreateInfo *info,
                               VkSemaphore *made)
{
    const VkSemaphoreTypeCreateInfo *type = FIND_CHAINED(info, SEMAPHORE_TYPE_CREATE_INFO);
    VkSemaphore semaphore = *made = NEW_OBJECT(call, VkSemaphore, NULL);
    semaphore->is_timeline = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    semaphore->value = semaphore->is_timeline ? type->initialValue : 0;
    return VK_SUCCESS;
}

VkResult shoal_GetSemaphoreCounterValue(Call *call, VkDevice device, VkSemaphore semaphore, uint64_t *out)
{
    pthread_mutex_lock(&device->lock);
    *out = semaphore->value;
    bool is_lost = device->is_lost;
    pthread_mutex_unlock(&device->lock);
    return is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

VkResult shoal_SignalSemaphore(Call *call, VkDevice device, const VkSemaphoreSignalInfo *info)
{
    device_begin_change(device);
    info->semaphore->value = info->value;
    device_end_change(device);
    return VK_SUCCESS;
}

static bool are_reached(const void *data)
{
    const VkSemaphoreWaitInfo *info = data;
    uint32_t reached = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; i++)
        reached += info->pSemaphores[i]->value >= info->pValues[i];
    return reached >= (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT ? 1 : info->semaphoreCount);
}

VkResult shoal_WaitSemaphores(Call *call, VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
    return device_await(device, timeout, are_reached, info);
}

void signal_from_host(VkDevice device, VkSemaphore binary, VkFence fence)
{
    device_begin_change(device);
    if (binary)
        binary->value = 1;
    if (fence)
        fence->is_signalled = true;
    device_end_change(device);
}

VkResult shoal_CreateEvent(Call *call, VkDevice device, const VkEventCreateInfo *info, VkEvent *made)
{
    *made = NEW_OBJECT(call, VkEvent, NULL);
    return VK_SUCCESS;
}

static VkResult set_event(VkDevice device, VkEvent event, bool is_set)
{
    device_begin_change(device);
    event->is_set = is_set;
    device_end_change(device);
    return VK_SUCCESS;
}

static bool is_event_set(const void *event)
{
    return ((const struct VkEvent_T *)event)->is_set;
}

VkResult shoal_SetEvent(Call *call, VkDevice device, VkEvent event)
{
    return set_event(device, event, true);
}

VkResult shoal_ResetEvent(Call *call, VkDevice device, VkEvent event)
{
    return set_event(device, event, false);
}

VkResult shoal_GetEventStatus(Call *call, VkDevice device, VkEvent event)
{
    VkResult result = device_await(device, POLL_NANOSECONDS, is_event_set, event);
    if (result == VK_ERROR_DEVICE_LOST)
        return result;
    return result == VK_SUCCESS ? VK_EVENT_SET : VK_EVENT_RESET;
}

void shoal_CmdSetEvent(Replay *replay, VkEvent event, VkPipelineStageFlags stages)
{
    set_event(replay->device, event, true);
}

void shoal_CmdSetEvent2(Replay *replay, VkEvent event, const VkDependencyInfo *dependency)
{
    set_event(replay->device, event, true);
}

void shoal_CmdResetEvent(Replay *replay, VkEvent event, VkPipelineStageFlags stages)
{
    set_event(replay->device, event, false);
}

void shoal_CmdResetEvent2(Replay *replay, VkEvent event, VkPipelineStageFlags2 stages)
{
    set_event(replay->device, event, false);
}

void replay_await(Replay *replay, bool (*is_met)(const void *data), const void *data)
{
    pthread_mutex_unlock(&replay->device->machine_lock);
    VkResult result = device_await(replay->device, UINT64_MAX, is_met, data);
    pthread_mutex_lock(&replay->device->machine_lock);
    if (result != VK_SUCCESS)
        fail(replay->context, STATUS_USAGE, "the device was destroyed during the wait");
}

void shoal_CmdWaitEvents2(Replay *replay, uint32_t count, const VkEvent *events,
                          const VkDependencyInfo *dependencies)
{
    for (uint32_t i = 0; i < count; i++)
        replay_await(replay, is_event_set, events[i]);
}

void shoal_CmdWaitEvents(Replay *replay, uint32_t count, const VkEvent *events, VkPipelineStageFlags before,
                         VkPipelineStageFlags after, uint32_t memory_count, const VkMemoryBarrier *memory,
                         uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                         const VkImageMemoryBarrier *images)
{
    shoal_CmdWaitEvents2(replay, count, events, NULL);
}

/* Each command ends before the next starts, and an image has one layout. */
void shoal_CmdPipelineBarrier2(Replay *replay, const VkDependencyInfo *dependency)
{
}

void shoal_CmdPipelineBarrier(Replay *replay, VkPipelineStageFlags before, VkPipelineStageFlags after,
                              VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
                              uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                              uint32_t image_count, const VkImageMemoryBarrier *images)
{
}
