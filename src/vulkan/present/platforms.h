/* Vulkan's declarations for X11. Xlib's own header has macros that no other code could live with, so the few
 * types that Vulkan names are declared here. */
#ifndef SHOAL_VULKAN_PRESENT_PLATFORMS_H
#define SHOAL_VULKAN_PRESENT_PLATFORMS_H

#include <vulkan/vulkan.h>

typedef struct xcb_connection_t xcb_connection_t;
typedef uint32_t xcb_window_t, xcb_visualid_t;
typedef struct _XDisplay Display; /* NOLINT(bugprone-reserved-identifier) */
typedef unsigned long Window, VisualID;

#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

#endif
