/* What presentation needs of an X server. A pixel is four bytes, blue first. */
#ifndef SHOAL_VULKAN_PRESENT_X11_H
#define SHOAL_VULKAN_PRESENT_X11_H

#include "vulkan/present/platforms.h"

#include <stdbool.h>

typedef struct X11Window {
    xcb_connection_t *connection;
    xcb_window_t id;
} X11Window;

xcb_connection_t *x11_connection(Display *display);
/* Whether a visual has those pixels. */
bool x11_visual_fits(xcb_connection_t *connection, xcb_visualid_t visual);
bool x11_window_fits(X11Window window);
/* These return false if the window is gone. */
bool x11_window_size(X11Window window, VkExtent2D *size);
bool x11_show(X11Window window, const uint8_t *pixels, VkExtent2D size);

#endif
