/* The attachments of a rendering: their layers, clears and resolves. And dynamic rendering. */
#include "support/bits.h"
#include "vulkan/graphics/graphics.h"

static Image *slice_of(Attachments *layer, unsigned target)
{
    if (target < TARGET_DEPTH)
        return &layer->colors[target];
    return target == TARGET_DEPTH ? &layer->depth : &layer->stencil;
}

Rendering *begin_rendering(Replay *replay, const Rendering *description)
{
    Rendering *rendering = &graphics_state(replay)->rendering;
    *rendering = *description;
    if (rendering->view_mask)
        rendering->layer_count = highest_bit(rendering->view_mask) + 1;
    rendering->layer_count = MAX(rendering->layer_count, 1);
    if (rendering->layer_count > MAX_FRAMEBUFFER_LAYERS)
        fail(replay->context, STATUS_LIMIT, "there are more than maxFramebufferLayers");
    rendering->layers = NEW_ARRAY(replay->arena, Attachments, rendering->layer_count);
    for (uint32_t layer = 0; layer < rendering->layer_count; layer++)
        for (unsigned target = 0; target < TARGET_COUNT; target++)
            *slice_of(&rendering->layers[layer], target) =
                view_slice(rendering->targets[target].view, target_aspect(target), layer);
    return rendering;
}

Rendering *current_rendering(Replay *replay)
{
    Rendering *rendering = &graphics_state(replay)->rendering;
    if (!rendering->layers)
        fail(replay->context, STATUS_INVALID, "no render pass instance has begun");
    return rendering;
}

static bool is_in_views(const Rendering *rendering, uint32_t views, uint32_t layer)
{
    return !rendering->view_mask || (rendering->view_mask & views) >> layer & 1;
}

/* With a view mask, the views stand in for the rectangle's layers. */
static void clear_rect(Replay *replay, unsigned target, VkClearRect rect, uint32_t views,
                       const VkClearValue *value)
{
    const Rendering *rendering = current_rendering(replay);
    for (uint32_t layer = 0; layer < rendering->layer_count; layer++)
        if (rendering->view_mask ? is_in_views(rendering, views, layer)
                                 : layer - rect.baseArrayLayer < rect.layerCount)
            clear_slice(replay->machine, slice_of(&rendering->layers[layer], target), rect.rect, value);
}

void clear_target(Replay *replay, unsigned target, uint32_t views, const VkClearValue *value)
{
    clear_rect(replay, target, (VkClearRect){current_rendering(replay)->area, 0, UINT32_MAX}, views, value);
}

void shoal_CmdClearAttachments(Replay *replay, uint32_t count, const VkClearAttachment *attachments,
                               uint32_t rect_count, const VkClearRect *rects)
{
    for (uint32_t i = 0; i < count && !replay->is_skipping; i++) {
        for (unsigned target = 0; target < TARGET_COUNT; target++) {
            bool is_named = attachments[i].aspectMask & target_aspect(target) &&
                            (target >= TARGET_DEPTH || target == attachments[i].colorAttachment);
            for (uint32_t rect = 0; is_named && rect < rect_count; rect++)
                clear_rect(replay, target, rects[rect], UINT32_MAX, &attachments[i].clearValue);
        }
    }
}

void end_rendering(Replay *replay)
{
    Rendering *rendering = current_rendering(replay);
    for (unsigned i = 0; i < TARGET_COUNT; i++) {
        const RenderTarget *target = &rendering->targets[i];
        for (uint32_t layer = 0; target->resolve_mode && layer < rendering->layer_count; layer++) {
            Image to = view_slice(target->resolve, target_aspect(i), layer);
            if (is_in_views(rendering, UINT32_MAX, layer))
                resolve_slice(replay->machine, slice_of(&rendering->layers[layer], i), rendering->area.offset,
                              &to, rendering->area, target->resolve_mode);
        }
    }
    *rendering = (Rendering){0};
}

/* NULL if it is unused. */
static const VkRenderingAttachmentInfo *attachment_of(const VkRenderingInfo *info, unsigned target)
{
    const VkRenderingAttachmentInfo *attachment = NULL;
    if (target >= TARGET_DEPTH)
        attachment = target == TARGET_DEPTH ? info->pDepthAttachment : info->pStencilAttachment;
    else if (target < info->colorAttachmentCount)
        attachment = &info->pColorAttachments[target];
    return attachment && attachment->imageView ? attachment : NULL;
}

void shoal_CmdBeginRendering(Replay *replay, const VkRenderingInfo *info)
{
    Rendering rendering = {info->renderArea, info->layerCount, info->viewMask};
    bool resolves = !(info->flags & VK_RENDERING_SUSPENDING_BIT);
    for (unsigned target = 0; target < TARGET_COUNT; target++) {
        const VkRenderingAttachmentInfo *given = attachment_of(info, target);
        if (given)
            rendering.targets[target] =
                (RenderTarget){given->imageView, given->resolveImageView, resolves ? given->resolveMode : 0};
    }
    begin_rendering(replay, &rendering);
    for (unsigned target = 0; target < TARGET_COUNT && !(info->flags & VK_RENDERING_RESUMING_BIT); target++) {
        const VkRenderingAttachmentInfo *given = attachment_of(info, target);
        if (given && given->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR)
            clear_target(replay, target, UINT32_MAX, &given->clearValue);
    }
}

void shoal_CmdEndRendering(Replay *replay)
{
    end_rendering(replay);
}
