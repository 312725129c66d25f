/* What draws go to. A subpass and a dynamic rendering both become a Rendering. */
#ifndef SHOAL_VULKAN_GRAPHICS_RENDERING_H
#define SHOAL_VULKAN_GRAPHICS_RENDERING_H

#include "vulkan/commands.h"
#include "vulkan/images.h"

/* The colour attachments come first. */
enum { TARGET_DEPTH = MAX_COLOR_ATTACHMENTS, TARGET_STENCIL, TARGET_COUNT };
enum { MAX_FRAMEBUFFER_LAYERS = 1024 };

typedef struct TargetFormats {
    VkFormat formats[TARGET_COUNT];
} TargetFormats;

typedef struct RenderTarget {
    VkImageView view, resolve; /* either may be null */
    VkResolveModeFlagBits resolve_mode;
} RenderTarget;

typedef struct Rendering {
    VkRect2D area;
    uint32_t layer_count, view_mask;
    RenderTarget targets[TARGET_COUNT];
    Attachments *layers; /* NULL outside a rendering; with a view mask, there is one for each view */
} Rendering;

/* Both lists hold the numbers of attachments, or VK_ATTACHMENT_UNUSED. */
typedef struct Subpass {
    uint32_t targets[TARGET_COUNT], resolves[TARGET_COUNT];
    VkResolveModeFlagBits depth_resolve, stencil_resolve;
    uint32_t view_mask;
} Subpass;

typedef struct PassAttachment {
    VkFormat format;
    bool is_cleared[PLANE_COUNT];
} PassAttachment;

struct VkRenderPass_T {
    Object object;
    PassAttachment *attachments;
    Subpass *subpasses;
    uint32_t attachment_count, subpass_count;
};

struct VkFramebuffer_T {
    Object object;
    const VkImageView *views; /* NULL if it is imageless */
    uint32_t layers;
};

typedef struct PassInstance {
    const VkRenderPassBeginInfo *begin;
    const VkImageView *views;
    uint32_t subpass;
    uint32_t (*views_loaded)[PLANE_COUNT]; /* by attachment */
} PassInstance;

static inline VkImageAspectFlagBits target_aspect(unsigned target)
{
    if (target < TARGET_DEPTH)
        return VK_IMAGE_ASPECT_COLOR_BIT;
    return target == TARGET_DEPTH ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_STENCIL_BIT;
}

/* render_passes.c */

TargetFormats subpass_formats(VkRenderPass pass, uint32_t subpass);

/* rendering.c */

/* Takes all but the layers. */
Rendering *begin_rendering(Replay *replay, const Rendering *description);
/* Fails outside a rendering. */
Rendering *current_rendering(Replay *replay);
/* Clears the render area of every layer or, with a view mask, of those in `views`. */
void clear_target(Replay *replay, unsigned target, uint32_t views, const VkClearValue *value);
/* Does the resolves. */
void end_rendering(Replay *replay);

#endif
