/* Core X11 requests, through XCB. Each is checked, so no error reaches the application's event queue. */
#include "vulkan/present/x11.h"

#include <X11/Xlib-xcb.h>
#include <stdlib.h>

enum { PIXEL_BYTES = 4, RED_MASK = 0xff0000, GREEN_MASK = 0xff00, BLUE_MASK = 0xff };

xcb_connection_t *x11_connection(Display *display)
{
    return XGetXCBConnection(display);
}

static const xcb_visualtype_t *find_visual(const xcb_screen_t *screen, xcb_visualid_t id)
{
    for (xcb_depth_iterator_t depth = xcb_screen_allowed_depths_iterator(screen); depth.rem;
         xcb_depth_next(&depth))
        for (xcb_visualtype_iterator_t visual = xcb_depth_visuals_iterator(depth.data); visual.rem;
             xcb_visualtype_next(&visual))
            if (visual.data->visual_id == id)
                return visual.data;
    return NULL;
}

bool x11_visual_fits(xcb_connection_t *connection, xcb_visualid_t id)
{
    const xcb_setup_t *setup = xcb_get_setup(connection);
    if (!setup || setup->image_byte_order != XCB_IMAGE_ORDER_LSB_FIRST)
        return false;
    for (xcb_screen_iterator_t screen = xcb_setup_roots_iterator(setup); screen.rem;
         xcb_screen_next(&screen)) {
        const xcb_visualtype_t *visual = find_visual(screen.data, id);
        if (visual)
            return visual->red_mask == RED_MASK && visual->green_mask == GREEN_MASK &&
                   visual->blue_mask == BLUE_MASK;
    }
    return false;
}

bool x11_window_fits(X11Window window)
{
    xcb_generic_error_t *error = NULL;
    xcb_get_window_attributes_reply_t *reply = xcb_get_window_attributes_reply(
        window.connection, xcb_get_window_attributes(window.connection, window.id), &error);
    bool fits = reply && x11_visual_fits(window.connection, reply->visual);
    free(reply);
    free(error);
    return fits;
}

/* Returns the window's depth, or 0. */
static uint8_t ask_geometry(X11Window window, VkExtent2D *size)
{
    xcb_generic_error_t *error = NULL;
    xcb_get_geometry_reply_t *reply =
        xcb_get_geometry_reply(window.connection, xcb_get_geometry(window.connection, window.id), &error);
    uint8_t depth = reply ? reply->depth : 0;
    if (reply)
        *size = (VkExtent2D){reply->width, reply->height};
    free(reply);
    free(error);
    return depth;
}

bool x11_window_size(X11Window window, VkExtent2D *size)
{
    return ask_geometry(window, size) != 0;
}

static bool succeeds(xcb_connection_t *connection, xcb_void_cookie_t request)
{
    xcb_generic_error_t *error = xcb_request_check(connection, request);
    bool failed = error || xcb_connection_has_error(connection);
    free(error);
    return !failed;
}

bool x11_show(X11Window window, const uint8_t *pixels, VkExtent2D size)
{
    xcb_connection_t *connection = window.connection;
    uint8_t depth = ask_geometry(window, &(VkExtent2D){0});
    xcb_gcontext_t context = xcb_generate_id(connection);
    if (!depth || !succeeds(connection, xcb_create_gc_checked(connection, context, window.id, 0, NULL)))
        return false;
    /* A request is measured in pixel-sized words, and a long one has an extra word for its length. */
    uint32_t header = sizeof(xcb_put_image_request_t) / PIXEL_BYTES + 1;
    uint32_t band = (xcb_get_maximum_request_length(connection) - header) / size.width;
    bool is_shown = band != 0;
    for (uint32_t y = 0; y < size.height && is_shown; y += band) {
        uint32_t rows = size.height - y < band ? size.height - y : band, pitch = size.width * PIXEL_BYTES;
        is_shown =
            succeeds(connection, xcb_put_image_checked(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window.id,
                                                       context, size.width, rows, 0, (int16_t)y, 0, depth,
                                                       rows * pitch, pixels + (size_t)y * pitch));
    }
    return succeeds(connection, xcb_free_gc_checked(connection, context)) && is_shown;
}
