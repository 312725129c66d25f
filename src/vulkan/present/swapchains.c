/* Swapchains. A present waits for the queue and shows its image before it returns, so an image that the
 * application does not hold is free at once. */
#include "vulkan/images.h"
#include "vulkan/present/surfaces.h"
#include "vulkan/queue.h"

typedef struct SwapchainImage {
    VkImage image;
    VkDeviceMemory memory;
    bool is_acquired;
} SwapchainImage;

struct VkSwapchainKHR_T {
    Object object;
    X11Window window;
    VkExtent2D extent;
    SwapchainImage *images;
    uint32_t count, next;
    bool is_retired;
};

VkResult shoal_CreateSwapchain(Call *call, VkDevice device, const VkSwapchainCreateInfoKHR *info,
                               VkSwapchainKHR *made)
{
    if (info->oldSwapchain)
        info->oldSwapchain->is_retired = true;
    VkSwapchainKHR swapchain = *made = NEW_OBJECT(call, VkSwapchainKHR, NULL);
    swapchain->window = info->surface->window;
    swapchain->extent = info->imageExtent;
    swapchain->count = info->minImageCount;
    swapchain->images = object_allocate(call, swapchain, swapchain->count * sizeof(SwapchainImage));
    if (swapchain->window.connection && info->imageFormat != VK_FORMAT_B8G8R8A8_SRGB &&
        info->imageFormat != VK_FORMAT_B8G8R8A8_UNORM)
        call_fail(call, VK_ERROR_INITIALIZATION_FAILED, "a window cannot show VkFormat %u",
                  info->imageFormat);
    const VkImageCreateInfo image = {
        .imageType = VK_IMAGE_TYPE_2D,
        .format = info->imageFormat,
        .extent = {info->imageExtent.width, info->imageExtent.height, 1},
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
    };
    for (SwapchainImage *slot = swapchain->images; slot < swapchain->images + swapchain->count; slot++) {
        slot->image = image_new(call, &image);
        object_adopt(swapchain, slot->image);
        slot->memory = device_memory_new(call, device, slot->image->size, "a swapchain's image");
        object_adopt(swapchain, slot->memory);
        image_bind(slot->image, slot->memory->address);
    }
    return VK_SUCCESS;
}

VkDeviceMemory swapchain_memory(VkSwapchainKHR swapchain, uint32_t index)
{
    return swapchain->images[index].memory;
}

VkResult shoal_GetSwapchainImages(Call *call, VkDevice device, VkSwapchainKHR swapchain, uint32_t *count,
                                  VkImage *list)
{
    Enumeration out = enumeration(count, list, sizeof(VkImage));
    for (uint32_t i = 0; i < swapchain->count; i++) {
        VkImage *item = enumeration_add(&out);
        if (item)
            *item = swapchain->images[i].image;
    }
    return out.result;
}

VkResult shoal_AcquireNextImage(Call *call, VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout,
                                VkSemaphore semaphore, VkFence fence, uint32_t *out)
{
    if (swapchain->is_retired)
        return VK_ERROR_OUT_OF_DATE_KHR;
    for (uint32_t i = 0; i < swapchain->count; i++) {
        uint32_t index = (swapchain->next + i) % swapchain->count;
        if (swapchain->images[index].is_acquired)
            continue;
        swapchain->images[index].is_acquired = true;
        swapchain->next = index + 1;
        *out = index;
        signal_from_host(device, semaphore, fence);
        return VK_SUCCESS;
    }
    /* No present can come meanwhile, since the caller has the swapchain to itself. */
    return timeout ? VK_TIMEOUT : VK_NOT_READY;
}

VkResult shoal_AcquireNextImage2(Call *call, VkDevice device, const VkAcquireNextImageInfoKHR *info,
                                 uint32_t *out)
{
    return shoal_AcquireNextImage(call, device, info->swapchain, info->timeout, info->semaphore, info->fence,
                                  out);
}

static VkResult present(VkSwapchainKHR swapchain, uint32_t index)
{
    SwapchainImage *slot = &swapchain->images[index];
    VkExtent2D size = swapchain->extent;
    slot->is_acquired = false;
    if (swapchain->window.connection && !(x11_show(swapchain->window, slot->memory->bytes, size) &&
                                          x11_window_size(swapchain->window, &size)))
        return VK_ERROR_SURFACE_LOST_KHR;
    bool fits = size.width == swapchain->extent.width && size.height == swapchain->extent.height;
    return fits ? VK_SUCCESS : VK_SUBOPTIMAL_KHR;
}

VkResult shoal_QueuePresent(Call *call, VkQueue queue, const VkPresentInfoKHR *info)
{
    VkResult finished = queue_finish(call, queue, info->waitSemaphoreCount, info->pWaitSemaphores);
    VkResult worst = finished;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        VkResult result =
            finished == VK_SUCCESS ? present(info->pSwapchains[i], info->pImageIndices[i]) : finished;
        if (info->pResults)
            info->pResults[i] = result;
        if (worst >= VK_SUCCESS && result != VK_SUCCESS)
            worst = result;
    }
    return worst;
}
