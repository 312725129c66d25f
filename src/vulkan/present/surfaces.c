/* Making surfaces, and what they can show. */
#include "vulkan/present/surfaces.h"

static VkResult new_surface(Call *call, X11Window window, VkSurfaceKHR *made)
{
    *made = NEW_OBJECT(call, VkSurfaceKHR, NULL);
    (*made)->window = window;
    return VK_SUCCESS;
}

VkResult shoal_CreateHeadlessSurface(Call *call, VkInstance instance,
                                     const VkHeadlessSurfaceCreateInfoEXT *info, VkSurfaceKHR *made)
{
    return new_surface(call, (X11Window){0}, made);
}

VkResult shoal_CreateXcbSurface(Call *call, VkInstance instance, const VkXcbSurfaceCreateInfoKHR *info,
                                VkSurfaceKHR *made)
{
    return new_surface(call, (X11Window){info->connection, info->window}, made);
}

VkResult shoal_CreateXlibSurface(Call *call, VkInstance instance, const VkXlibSurfaceCreateInfoKHR *info,
                                 VkSurfaceKHR *made)
{
    return new_surface(call, (X11Window){x11_connection(info->dpy), (xcb_window_t)info->window}, made);
}

VkBool32 shoal_GetPhysicalDeviceXcbPresentationSupport(Call *call, VkPhysicalDevice physical, uint32_t family,
                                                       xcb_connection_t *connection, xcb_visualid_t visual)
{
    return x11_visual_fits(connection, visual);
}

VkBool32 shoal_GetPhysicalDeviceXlibPresentationSupport(Call *call, VkPhysicalDevice physical,
                                                        uint32_t family, Display *display, VisualID visual)
{
    return x11_visual_fits(x11_connection(display), (xcb_visualid_t)visual);
}

VkResult shoal_GetPhysicalDeviceSurfaceSupport(Call *call, VkPhysicalDevice physical, uint32_t family,
                                               VkSurfaceKHR surface, VkBool32 *out)
{
    *out = !surface->window.connection || x11_window_fits(surface->window);
    return VK_SUCCESS;
}

VkResult shoal_GetPhysicalDeviceSurfaceCapabilities(Call *call, VkPhysicalDevice physical,
                                                    VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR *out)
{
    uint32_t most = physical->properties.maxImageDimension2D;
    *out = (VkSurfaceCapabilitiesKHR){
        .minImageCount = 2,
        .currentExtent = {UINT32_MAX, UINT32_MAX},
        .minImageExtent = {1, 1},
        .maxImageExtent = {most, most},
        .maxImageArrayLayers = 1,
        .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
        .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                               VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                               VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT,
    };
    if (!surface->window.connection)
        return VK_SUCCESS;
    if (!x11_window_size(surface->window, &out->currentExtent))
        return VK_ERROR_SURFACE_LOST_KHR;
    out->minImageExtent = out->maxImageExtent = out->currentExtent;
    return VK_SUCCESS;
}

VkResult shoal_GetPhysicalDeviceSurfaceCapabilities2(Call *call, VkPhysicalDevice physical,
                                                     const VkPhysicalDeviceSurfaceInfo2KHR *info,
                                                     VkSurfaceCapabilities2KHR *out)
{
    return shoal_GetPhysicalDeviceSurfaceCapabilities(call, physical, info->surface,
                                                      &out->surfaceCapabilities);
}

/* Each item of the list has its VkSurfaceFormatKHR at `offset`. */
static VkResult list_formats(VkSurfaceKHR surface, Enumeration out, size_t offset)
{
    enum { X11_FORMATS = 2 };
    static const VkSurfaceFormatKHR FORMATS[] = {{VK_FORMAT_B8G8R8A8_SRGB},
                                                 {VK_FORMAT_B8G8R8A8_UNORM},
                                                 {VK_FORMAT_R8G8B8A8_SRGB},
                                                 {VK_FORMAT_R8G8B8A8_UNORM}};
    for (size_t i = 0; i < (surface->window.connection ? X11_FORMATS : COUNT_OF(FORMATS)); i++) {
        char *item = enumeration_add(&out);
        if (item)
            memcpy(item + offset, &FORMATS[i], sizeof(FORMATS[i]));
    }
    return out.result;
}

VkResult shoal_GetPhysicalDeviceSurfaceFormats(Call *call, VkPhysicalDevice physical, VkSurfaceKHR surface,
                                               uint32_t *count, VkSurfaceFormatKHR *list)
{
    return list_formats(surface, enumeration(count, list, sizeof(*list)), 0);
}

VkResult shoal_GetPhysicalDeviceSurfaceFormats2(Call *call, VkPhysicalDevice physical,
                                                const VkPhysicalDeviceSurfaceInfo2KHR *info, uint32_t *count,
                                                VkSurfaceFormat2KHR *list)
{
    return list_formats(info->surface, enumeration(count, list, sizeof(*list)),
                        offsetof(VkSurfaceFormat2KHR, surfaceFormat));
}

/* There is no vertical blank to wait for, so all four are alike. */
VkResult shoal_GetPhysicalDeviceSurfacePresentModes(Call *call, VkPhysicalDevice physical,
                                                    VkSurfaceKHR surface, uint32_t *count,
                                                    VkPresentModeKHR *list)
{
    Enumeration out = enumeration(count, list, sizeof(*list));
    for (VkPresentModeKHR mode = VK_PRESENT_MODE_IMMEDIATE_KHR; mode <= VK_PRESENT_MODE_FIFO_RELAXED_KHR;
         mode++) {
        VkPresentModeKHR *item = enumeration_add(&out);
        if (item)
            *item = mode;
    }
    return out.result;
}

VkResult shoal_GetPhysicalDevicePresentRectangles(Call *call, VkPhysicalDevice physical, VkSurfaceKHR surface,
                                                  uint32_t *count, VkRect2D *list)
{
    VkSurfaceCapabilitiesKHR capabilities;
    shoal_GetPhysicalDeviceSurfaceCapabilities(call, physical, surface, &capabilities);
    Enumeration out = enumeration(count, list, sizeof(*list));
    if (enumeration_add(&out))
        *list = (VkRect2D){.extent = capabilities.maxImageExtent};
    return out.result;
}

VkResult shoal_GetDeviceGroupPresentCapabilities(Call *call, VkDevice device,
                                                 VkDeviceGroupPresentCapabilitiesKHR *out)
{
    *out = (VkDeviceGroupPresentCapabilitiesKHR){
        out->sType, out->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
    return VK_SUCCESS;
}

VkResult shoal_GetDeviceGroupSurfacePresentModes(Call *call, VkDevice device, VkSurfaceKHR surface,
                                                 VkDeviceGroupPresentModeFlagsKHR *out)
{
    *out = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
    return VK_SUCCESS;
}
