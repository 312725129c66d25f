/* The commands of a render pass instance. Each view of an attachment is loaded by the first subpass to use
 * it.
 */
#include "vulkan/graphics/graphics.h"

static VkImageView view_of(const PassInstance *instance, uint32_t attachment)
{
    return attachment == VK_ATTACHMENT_UNUSED ? VK_NULL_HANDLE : instance->views[attachment];
}

static RenderTarget target_of(const PassInstance *instance, const Subpass *subpass, unsigned target)
{
    RenderTarget result = {view_of(instance, subpass->targets[target]),
                           view_of(instance, subpass->resolves[target])};
    if (target >= TARGET_DEPTH) {
        result.resolve_mode = target == TARGET_DEPTH ? subpass->depth_resolve : subpass->stencil_resolve;
    } else if (result.resolve) {
        Image slice = view_slice(result.resolve, VK_IMAGE_ASPECT_COLOR_BIT, 0);
        result.resolve_mode = default_resolve_mode(&slice);
    }
    return result;
}

/* Returns those of the views that no earlier subpass has used. */
static uint32_t mark_loaded(PassInstance *instance, uint32_t attachment, unsigned plane, uint32_t views)
{
    if (attachment == VK_ATTACHMENT_UNUSED)
        return 0;
    uint32_t *loaded = &instance->views_loaded[attachment][plane], fresh = views & ~*loaded;
    *loaded |= views;
    return fresh;
}

static void load_targets(Replay *replay, PassInstance *instance, const Subpass *subpass)
{
    const VkRenderPassBeginInfo *begin = instance->begin;
    uint32_t views = subpass->view_mask ? subpass->view_mask : 1;
    for (unsigned target = 0; target < TARGET_COUNT; target++) {
        uint32_t attachment = subpass->targets[target];
        unsigned plane = target == TARGET_STENCIL ? PLANE_STENCIL : PLANE_COLOR_OR_DEPTH;
        uint32_t fresh = mark_loaded(instance, attachment, plane, views);
        mark_loaded(instance, subpass->resolves[target], plane, views);
        if (!fresh || !begin->renderPass->attachments[attachment].is_cleared[plane])
            continue;
        if (attachment >= begin->clearValueCount)
            fail(replay->context, STATUS_INVALID, "attachment %u has no clear value", attachment);
        clear_target(replay, target, fresh, &begin->pClearValues[attachment]);
    }
}

static void begin_subpass(Replay *replay, PassInstance *instance)
{
    const VkRenderPassBeginInfo *begin = instance->begin;
    if (!begin || instance->subpass >= begin->renderPass->subpass_count)
        fail(replay->context, STATUS_INVALID, "there is no such subpass");
    const Subpass *subpass = &begin->renderPass->subpasses[instance->subpass];
    Rendering rendering = {begin->renderArea, begin->framebuffer->layers, subpass->view_mask};
    for (unsigned target = 0; target < TARGET_COUNT; target++)
        rendering.targets[target] = target_of(instance, subpass, target);
    begin_rendering(replay, &rendering);
    load_targets(replay, instance, subpass);
}

void shoal_CmdBeginRenderPass(Replay *replay, const VkRenderPassBeginInfo *begin, VkSubpassContents contents)
{
    const VkRenderPassAttachmentBeginInfo *imageless = FIND_CHAINED(begin, RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    PassInstance *instance = &graphics_state(replay)->pass;
    uint32_t count = begin->renderPass->attachment_count;
    *instance = (PassInstance){begin, begin->framebuffer->views};
    if (imageless && imageless->attachmentCount >= count)
        instance->views = imageless->pAttachments;
    if (count && !instance->views)
        fail(replay->context, STATUS_INVALID, "the framebuffer lacks attachments");
    instance->views_loaded = arena_zeroed(replay->arena, count * sizeof(*instance->views_loaded));
    begin_subpass(replay, instance);
}

void shoal_CmdNextSubpass(Replay *replay, VkSubpassContents contents)
{
    PassInstance *instance = &graphics_state(replay)->pass;
    end_rendering(replay);
    instance->subpass++;
    begin_subpass(replay, instance);
}

void shoal_CmdEndRenderPass(Replay *replay)
{
    end_rendering(replay);
    graphics_state(replay)->pass = (PassInstance){0};
}

void shoal_CmdBeginRenderPass2(Replay *replay, const VkRenderPassBeginInfo *begin,
                               const VkSubpassBeginInfo *subpass)
{
    shoal_CmdBeginRenderPass(replay, begin, subpass->contents);
}

void shoal_CmdNextSubpass2(Replay *replay, const VkSubpassBeginInfo *next, const VkSubpassEndInfo *end)
{
    shoal_CmdNextSubpass(replay, next->contents);
}

void shoal_CmdEndRenderPass2(Replay *replay, const VkSubpassEndInfo *end)
{
    shoal_CmdEndRenderPass(replay);
}
