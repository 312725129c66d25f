/* The one queue of a device, and what it waits for and signals. */
#ifndef SHOAL_VULKAN_QUEUE_H
#define SHOAL_VULKAN_QUEUE_H

#include "vulkan/device.h"

/* The device's lock guards the state of these. */
struct VkFence_T {
    Object object;
    bool is_signalled;
};

struct VkSemaphore_T {
    Object object;
    bool is_timeline;
    uint64_t value; /* 0 or 1 in a binary one */
};

/* queue.c */

VkQueue queue_new(Call *call, VkDevice device);
VkDevice queue_device(VkQueue queue);
/* Has the queue wait for binary semaphores, and returns once it is idle. */
VkResult queue_finish(Call *call, VkQueue queue, uint32_t count, const VkSemaphore *semaphores);

/* synchronization.c */

/* Either may be null. */
void signal_from_host(VkDevice device, VkSemaphore binary, VkFence fence);

#endif
