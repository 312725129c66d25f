/* Swapchains, with no window and on the X server that xvfb-run starts for this program. */
#include "textures.h"

#include <X11/Xlib-xcb.h>
#include <stdlib.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

enum { IMAGES = 3, WIDTH = 5, HEIGHT = 2 };

typedef struct Chain {
    VkSurfaceKHR surface;
    VkSwapchainKHR handle;
    VkImage images[IMAGES];
} Chain;

static Chain new_chain(Client *client, VkSurfaceKHR surface)
{
    VkBool32 is_supported;
    MUST(vkGetPhysicalDeviceSurfaceSupportKHR(client->physical, 0, surface, &is_supported));
    assert_true(is_supported);
    VkSwapchainCreateInfoKHR info = {TYPE(SWAPCHAIN_CREATE_INFO_KHR),
                                     .surface = surface,
                                     IMAGES,
                                     VK_FORMAT_B8G8R8A8_UNORM,
                                     .imageExtent = {WIDTH, HEIGHT},
                                     1,
                                     VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                     .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                     VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                     VK_PRESENT_MODE_FIFO_KHR};
    Chain chain = {surface};
    MUST(vkCreateSwapchainKHR(client->device, &info, NULL, &chain.handle));
    MUST(vkGetSwapchainImagesKHR(client->device, chain.handle, &(uint32_t){IMAGES}, chain.images));
    return chain;
}

static void destroy_chain(Client *client, Chain chain)
{
    vkDestroySwapchainKHR(client->device, chain.handle, NULL);
    vkDestroySurfaceKHR(client->instance, chain.surface, NULL);
}

static VkResult acquire(Client *client, Chain chain, uint32_t *index)
{
    VkFence fence;
    CREATE(client, Fence, &fence, TYPE(FENCE_CREATE_INFO));
    VkResult result = vkAcquireNextImageKHR(client->device, chain.handle, 0, NULL, fence, index);
    assert_int_equal(vkGetFenceStatus(client->device, fence), result);
    return result;
}

static VkResult present(Client *client, Chain chain, uint32_t index)
{
    VkPresentInfoKHR info = {TYPE(PRESENT_INFO_KHR), .swapchainCount = 1, &chain.handle, &index};
    return vkQueuePresentKHR(client->queue, &info);
}

static void an_image_is_free_again_once_it_is_presented(void **state)
{
    Client *client = *state;
    VkSurfaceKHR surface;
    MUST(PROC(client, CreateHeadlessSurfaceEXT)(
        client->instance, &(VkHeadlessSurfaceCreateInfoEXT){TYPE(HEADLESS_SURFACE_CREATE_INFO_EXT)}, NULL,
        &surface));
    Chain chain = new_chain(client, surface);
    uint32_t index, held = 0;
    for (unsigned i = 0; i < IMAGES; i++) {
        MUST(acquire(client, chain, &index));
        held |= 1u << index;
    }
    assert_int_equal(held, (1 << IMAGES) - 1);
    assert_int_equal(acquire(client, chain, &index), VK_NOT_READY);
    MUST(present(client, chain, 1));
    MUST(acquire(client, chain, &index));
    assert_int_equal(index, 1);
    destroy_chain(client, chain);
}

static VkResult show_frame(Client *client, Chain chain, const uint32_t pixels[WIDTH * HEIGHT])
{
    uint32_t index;
    MUST(acquire(client, chain, &index));
    Texture image = {chain.images[index], {.extent = {WIDTH, HEIGHT}, .arrayLayers = 1}, COLOR};
    upload(client, image, 0, pixels, sizeof(uint32_t[WIDTH * HEIGHT]));
    submit(client);
    return present(client, chain, index);
}

static void show_in_window(Client *client, bool through_xlib)
{
    Display *display = XOpenDisplay(NULL);
    assert_non_null(display);
    xcb_connection_t *connection = XGetXCBConnection(display);
    xcb_window_t window =
        XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, WIDTH, HEIGHT, 0, 0, 0);
    XMapWindow(display, window);
    XSync(display, false);
    VkSurfaceKHR surface;
    VkXlibSurfaceCreateInfoKHR xlib = {TYPE(XLIB_SURFACE_CREATE_INFO_KHR), .dpy = display, window};
    VkXcbSurfaceCreateInfoKHR xcb = {TYPE(XCB_SURFACE_CREATE_INFO_KHR), .connection = connection, window};
    MUST(through_xlib ? vkCreateXlibSurfaceKHR(client->instance, &xlib, NULL, &surface)
                      : vkCreateXcbSurfaceKHR(client->instance, &xcb, NULL, &surface));
    VkSurfaceCapabilitiesKHR capabilities;
    MUST(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(client->physical, surface, &capabilities));
    assert_int_equal(capabilities.currentExtent.width, WIDTH);

    Chain chain = new_chain(client, surface);
    const uint32_t pixels[WIDTH * HEIGHT] = {0x123456, 2, 3, 4, 5, 6, 7, 8, 9, 0xabcdef};
    MUST(show_frame(client, chain, pixels));
    xcb_get_image_reply_t *shown = xcb_get_image_reply(
        connection, xcb_get_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window, 0, 0, WIDTH, HEIGHT, ~0u),
        NULL);
    assert_non_null(shown);
    assert_memory_equal(xcb_get_image_data(shown), pixels, sizeof(pixels));
    free(shown);

    XResizeWindow(display, window, WIDTH + 1, HEIGHT);
    XSync(display, false);
    assert_int_equal(show_frame(client, chain, pixels), VK_SUBOPTIMAL_KHR);
    XDestroyWindow(display, window);
    XSync(display, false);
    assert_int_equal(show_frame(client, chain, pixels), VK_ERROR_SURFACE_LOST_KHR);
    destroy_chain(client, chain);
    XCloseDisplay(display);
}

static void a_window_shows_the_image_through_xcb(void **state)
{
    show_in_window(*state, false);
}

static void a_window_shows_the_image_through_xlib(void **state)
{
    show_in_window(*state, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(an_image_is_free_again_once_it_is_presented),
        CLIENT_TEST(a_window_shows_the_image_through_xcb),
        CLIENT_TEST(a_window_shows_the_image_through_xlib),
    };
    return RUN_ON_CHIPS(tests);
}
