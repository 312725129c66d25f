/* Render passes and framebuffers. Layouts, dependencies and store operations ask nothing of a queue that runs
 * one command at a time, on images that have one layout. */
#include "vulkan/graphics/rendering.h"

static VkRenderPass new_pass(Call *call, uint32_t attachments, uint32_t subpasses)
{
    VkRenderPass pass = NEW_OBJECT(call, VkRenderPass, NULL);
    pass->attachments = object_allocate(call, pass, attachments * sizeof(PassAttachment));
    pass->subpasses = object_allocate(call, pass, subpasses * sizeof(Subpass));
    pass->attachment_count = attachments;
    pass->subpass_count = subpasses;
    for (uint32_t i = 0; i < subpasses; i++)
        for (unsigned target = 0; target < TARGET_COUNT; target++)
            pass->subpasses[i].targets[target] = pass->subpasses[i].resolves[target] = VK_ATTACHMENT_UNUSED;
    return pass;
}

static void refer(Call *call, VkRenderPass pass, uint32_t list[TARGET_COUNT], unsigned target,
                  uint32_t attachment)
{
    if (attachment == VK_ATTACHMENT_UNUSED)
        return;
    if (attachment >= pass->attachment_count)
        fail(&call->context, STATUS_INVALID, "the render pass has no attachment %u", attachment);
    if (aspect_format(pass->attachments[attachment].format, target_aspect(target)))
        list[target] = attachment;
}

static void check_color_count(Call *call, uint32_t count)
{
    if (count > MAX_COLOR_ATTACHMENTS)
        fail(&call->context, STATUS_LIMIT, "a subpass has more than maxColorAttachments");
}

/* The two versions of each structure have members of the same names. */
#define READ_ATTACHMENT(given)                                                                               \
    (PassAttachment)                                                                                         \
    {                                                                                                        \
        (given).format,                                                                                      \
        {                                                                                                    \
            (given).loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR,                                                   \
                (given).stencilLoadOp == VK_ATTACHMENT_LOAD_OP_CLEAR                                         \
        }                                                                                                    \
    }

#define READ_SUBPASS(subpass, given)                                                                         \
    do {                                                                                                     \
        check_color_count(call, (given)->colorAttachmentCount);                                              \
        for (unsigned t = 0; t < (given)->colorAttachmentCount; t++) {                                       \
            refer(call, pass, (subpass)->targets, t, (given)->pColorAttachments[t].attachment);              \
            if ((given)->pResolveAttachments)                                                                \
                refer(call, pass, (subpass)->resolves, t, (given)->pResolveAttachments[t].attachment);       \
        }                                                                                                    \
        for (unsigned t = TARGET_DEPTH; (given)->pDepthStencilAttachment && t < TARGET_COUNT; t++)           \
            refer(call, pass, (subpass)->targets, t, (given)->pDepthStencilAttachment->attachment);          \
    } while (0)

VkResult shoal_CreateRenderPass(Call *call, VkDevice device, const VkRenderPassCreateInfo *info,
                                VkRenderPass *made)
{
    const VkRenderPassMultiviewCreateInfo *multiview = FIND_CHAINED(info, RENDER_PASS_MULTIVIEW_CREATE_INFO);
    VkRenderPass pass = new_pass(call, info->attachmentCount, info->subpassCount);
    for (uint32_t i = 0; i < info->attachmentCount; i++)
        pass->attachments[i] = READ_ATTACHMENT(info->pAttachments[i]);
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        READ_SUBPASS(&pass->subpasses[i], &info->pSubpasses[i]);
        if (multiview && i < multiview->subpassCount)
            pass->subpasses[i].view_mask = multiview->pViewMasks[i];
    }
    *made = pass;
    return VK_SUCCESS;
}

VkResult shoal_CreateRenderPass2(Call *call, VkDevice device, const VkRenderPassCreateInfo2 *info,
                                 VkRenderPass *made)
{
    VkRenderPass pass = new_pass(call, info->attachmentCount, info->subpassCount);
    for (uint32_t i = 0; i < info->attachmentCount; i++)
        pass->attachments[i] = READ_ATTACHMENT(info->pAttachments[i]);
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        Subpass *subpass = &pass->subpasses[i];
        const VkSubpassDescriptionDepthStencilResolve *resolve =
            FIND_CHAINED(&info->pSubpasses[i], SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        READ_SUBPASS(subpass, &info->pSubpasses[i]);
        subpass->view_mask = info->pSubpasses[i].viewMask;
        if (!resolve || !resolve->pDepthStencilResolveAttachment)
            continue;
        subpass->depth_resolve = resolve->depthResolveMode;
        subpass->stencil_resolve = resolve->stencilResolveMode;
        for (unsigned target = TARGET_DEPTH; target < TARGET_COUNT; target++)
            refer(call, pass, subpass->resolves, target, resolve->pDepthStencilResolveAttachment->attachment);
    }
    *made = pass;
    return VK_SUCCESS;
}

void shoal_GetRenderAreaGranularity(Call *call, VkDevice device, VkRenderPass pass, VkExtent2D *granularity)
{
    *granularity = (VkExtent2D){1, 1};
}

TargetFormats subpass_formats(VkRenderPass pass, uint32_t subpass)
{
    TargetFormats result = {0};
    for (unsigned target = 0; subpass < pass->subpass_count && target < TARGET_COUNT; target++) {
        uint32_t attachment = pass->subpasses[subpass].targets[target];
        if (attachment != VK_ATTACHMENT_UNUSED)
            result.formats[target] = pass->attachments[attachment].format;
    }
    return result;
}

VkResult shoal_CreateFramebuffer(Call *call, VkDevice device, const VkFramebufferCreateInfo *info,
                                 VkFramebuffer *made)
{
    VkFramebuffer framebuffer = NEW_OBJECT(call, VkFramebuffer, NULL);
    framebuffer->layers = info->layers;
    if (info->attachmentCount && !(info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT))
        framebuffer->views =
            object_copy(call, framebuffer, info->pAttachments, info->attachmentCount * sizeof(VkImageView));
    *made = framebuffer;
    return VK_SUCCESS;
}
