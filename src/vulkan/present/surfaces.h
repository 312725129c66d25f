/* Surfaces: an X11 window, or nothing at all. */
#ifndef SHOAL_VULKAN_PRESENT_SURFACES_H
#define SHOAL_VULKAN_PRESENT_SURFACES_H

#include "vulkan/device.h"
#include "vulkan/present/x11.h"

struct VkSurfaceKHR_T {
    Object object;
    X11Window window; /* a headless surface has no connection */
};

#endif
