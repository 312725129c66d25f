/* Render passes and dynamic rendering: loads, clears, resolves, views and secondary command buffers. */
#include "drawing.h"

#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define USING(number) (&(VkAttachmentReference){number, GENERAL})
#define USING_2(number) (&(VkAttachmentReference2){TYPE(ATTACHMENT_REFERENCE_2), NULL, number, GENERAL})

static const char READS_INPUT[] =
    GLSL(layout(binding = 0, input_attachment_index = 0) uniform usubpassInput earlier;
         layout(location = 0) out uint digit; void main() { digit = subpassLoad(earlier).x + 1; });

static VkAttachmentDescription cleared_digits(void)
{
    return (VkAttachmentDescription){0,      DIGITS, 1, VK_ATTACHMENT_LOAD_OP_CLEAR, .initialLayout = GENERAL,
                                     GENERAL};
}

static void use_in_subpass(Client *client, PipelineInfo *info, VkRenderPass pass, uint32_t subpass)
{
    info->whole.pNext = NULL;
    info->whole.renderPass = pass;
    info->whole.subpass = subpass;
    use_pipeline(client, info);
}

/* The first two subpasses draw to one attachment, which the third reads. The first has only view 0. */
static VkRenderPass three_subpasses(Client *client)
{
    VkAttachmentDescription attachments[] = {cleared_digits(), cleared_digits()};
    VkSubpassDescription subpasses[] = {{.colorAttachmentCount = 1, USING(0)},
                                        {.colorAttachmentCount = 1, USING(0)},
                                        {.inputAttachmentCount = 1, USING(0), 1, USING(1)}};
    VkSubpassDependency dependencies[2];
    for (uint32_t i = 0; i < 2; i++)
        dependencies[i] = (VkSubpassDependency){i,
                                                i + 1,
                                                VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                                VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT,
                                                VK_ACCESS_MEMORY_WRITE_BIT,
                                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VkRenderPassMultiviewCreateInfo views = {TYPE(RENDER_PASS_MULTIVIEW_CREATE_INFO), NULL, 3,
                                             (uint32_t[]){1, 3, 3}};
    VkRenderPass pass;
    return CREATE(client, RenderPass, &pass, TYPE(RENDER_PASS_CREATE_INFO), &views, 0, 2, attachments, 3,
                  subpasses, 2, dependencies);
}

static void each_view_is_loaded_once_and_reads_its_own_input(void **state)
{
    Client *client = *state;
    Canvas first = new_canvas(client, DIGITS, 1, 2), second = new_canvas(client, DIGITS, 1, 2);
    VkRenderPass pass = three_subpasses(client);
    VkFramebuffer framebuffer;
    CREATE(client, Framebuffer, &framebuffer, TYPE(FRAMEBUFFER_CREATE_INFO), .renderPass = pass, 2,
           (VkImageView[]){first.view, second.view}, SIDE, SIDE, 1);
    VkClearValue clears[] = {{.color.uint32 = {1}}, {.color.uint32 = {9}}};
    vkCmdBeginRenderPass(client->commands,
                         &(VkRenderPassBeginInfo){TYPE(RENDER_PASS_BEGIN_INFO), NULL, pass, framebuffer,
                                                  WHOLE_CANVAS, 2, clears},
                         VK_SUBPASS_CONTENTS_INLINE);
    PipelineInfo *info = pipeline_info(
        client, PLAIN_VERTEX_WITH("#extension GL_EXT_multiview : enable\n", "number += gl_ViewIndex;"),
        DIGIT_FRAGMENT, &first, NULL);
    for (uint32_t i = 0; i < 2; i++) {
        use_in_subpass(client, info, pass, i);
        DRAW(client, BOX(0, (float)i, 2, (float)i + 1, 0, 3));
        vkCmdNextSubpass(client->commands, VK_SUBPASS_CONTENTS_INLINE);
    }
    Layout layout = SIMPLE_LAYOUT(client, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT);
    WRITE_DESCRIPTOR(client, layout.set, 0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
                     .pImageInfo = &(VkDescriptorImageInfo){NULL, first.view, GENERAL});
    info = pipeline_info(client, PLAIN_VERTEX, READS_INPUT, &second, NULL);
    info->whole.layout = layout.handle;
    use_in_subpass(client, info, pass, 2);
    vkCmdBindDescriptorSets(client->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout.handle, 0, 1,
                            &layout.set, 0, NULL);
    DRAW(client, BOX(0, 0, 4, 3, 0, 0));
    vkCmdEndRenderPass(client->commands);
    ASSERT_PICTURE(client, second, "4422 4422 2222 9999 | 2222 5522 2222 9999");
}

/* Colour, and depth with stencil, each have four samples and are resolved. */
static VkRenderPass resolving_pass(Client *client)
{
    VkAttachmentDescription2 attachments[4];
    for (unsigned i = 0; i < 4; i++)
        attachments[i] = (VkAttachmentDescription2){TYPE(ATTACHMENT_DESCRIPTION_2),
                                                    .format = i % 2 ? DEPTH_STENCIL : DIGITS,
                                                    i < 2 ? 4 : 1,
                                                    VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                    .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                    .initialLayout = GENERAL,
                                                    GENERAL};
    VkSubpassDescriptionDepthStencilResolve resolve = {TYPE(SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE), NULL,
                                                       client->is_amd ? VK_RESOLVE_MODE_AVERAGE_BIT
                                                                      : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT,
                                                       VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, USING_2(3)};
    VkSubpassDescription2 subpass = {
        TYPE(SUBPASS_DESCRIPTION_2), &resolve, .colorAttachmentCount = 1, USING_2(0), USING_2(2), USING_2(1)};
    VkRenderPass pass;
    MUST(vkCreateRenderPass2(
        client->device,
        &(VkRenderPassCreateInfo2){TYPE(RENDER_PASS_CREATE_INFO_2), NULL, 0, 4, attachments, 1, &subpass},
        NULL, &pass));
    return OWN(client, RenderPass, pass);
}

static VkFramebuffer imageless_framebuffer(Client *client, VkRenderPass pass, const Canvas canvases[4])
{
    VkFramebufferAttachmentImageInfo images[4];
    for (unsigned i = 0; i < 4; i++)
        images[i] = (VkFramebufferAttachmentImageInfo){TYPE(FRAMEBUFFER_ATTACHMENT_IMAGE_INFO),
                                                       .usage = canvases[i].usage,
                                                       SIDE,
                                                       SIDE,
                                                       1,
                                                       1,
                                                       &canvases[i].format};
    VkFramebuffer framebuffer;
    return CREATE(
        client, Framebuffer, &framebuffer, TYPE(FRAMEBUFFER_CREATE_INFO),
        &(VkFramebufferAttachmentsCreateInfo){TYPE(FRAMEBUFFER_ATTACHMENTS_CREATE_INFO), NULL, 4, images},
        VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT, pass, 4, NULL, SIDE, SIDE, 1);
}

/* The box has the two samples of column 1 that lie on its left, the first among them. */
static void a_secondary_buffer_draws_what_the_subpass_resolves(void **state)
{
    Client *client = *state;
    Canvas canvases[4];
    VkImageView views[4];
    for (unsigned i = 0; i < 4; i++) {
        canvases[i] = new_canvas(client, i % 2 ? DEPTH_STENCIL : DIGITS, i < 2 ? 4 : 1, 1);
        views[i] = canvases[i].view;
    }
    VkRenderPass pass = resolving_pass(client);
    VkCommandBuffer primary = client->commands, secondary;
    MUST(vkAllocateCommandBuffers(client->device,
                                  &(VkCommandBufferAllocateInfo){TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL,
                                                                 client->command_pool,
                                                                 VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1},
                                  &secondary));
    MUST(vkBeginCommandBuffer(
        secondary,
        &(VkCommandBufferBeginInfo){
            TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
            &(VkCommandBufferInheritanceInfo){TYPE(COMMAND_BUFFER_INHERITANCE_INFO), NULL, pass}}));
    client->commands = secondary;
    PipelineInfo *info = pipeline_info(client, PLAIN_VERTEX, DIGIT_FRAGMENT, &canvases[0], &canvases[1]);
    info->multisample.rasterizationSamples = 4;
    info->depth.depthTestEnable = info->depth.depthWriteEnable = true;
    info->depth.depthCompareOp = VK_COMPARE_OP_ALWAYS;
    use_in_subpass(client, info, pass, 0);
    DRAW(client, BOX(0, 0, 1.5f, 1, 0.25f, 7));
    MUST(vkEndCommandBuffer(secondary));
    client->commands = primary;

    VkClearValue clears[4] = {{.color.uint32 = {1}}, {.depthStencil = {0.75f, 5}}};
    VkRenderPassAttachmentBeginInfo given = {TYPE(RENDER_PASS_ATTACHMENT_BEGIN_INFO), NULL, 4, views};
    vkCmdBeginRenderPass(primary,
                         &(VkRenderPassBeginInfo){TYPE(RENDER_PASS_BEGIN_INFO), &given, pass,
                                                  imageless_framebuffer(client, pass, canvases), WHOLE_CANVAS,
                                                  4, clears},
                         VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(primary, 1, &secondary);
    vkCmdEndRenderPass(primary);
    ASSERT_PICTURE(client, canvases[2], "7711 1111 1111 1111");
    ASSERT_PICTURE(client, canvases[3], "5555 5555 5555 5555");
    assert_memory_equal(read_canvas(client, canvases[3], VK_IMAGE_ASPECT_DEPTH_BIT).floats,
                        ((float[]){0.25f, client->is_amd ? 0.5f : 0.25f, 0.75f}), 3 * sizeof(float));
}

static void clears_keep_to_their_area_and_a_resumed_rendering_has_none(void **state)
{
    Client *client = *state;
    Canvas canvas = new_canvas(client, DIGITS, 1, 2);
    begin_drawing(client, &canvas, NULL);
    vkCmdEndRendering(client->commands);
    barrier(client);
    VkRenderingAttachmentInfo color = cleared(canvas);
    color.clearValue.color.uint32[0] = 1;
    VkRenderingInfo rendering = {
        TYPE(RENDERING_INFO), NULL, VK_RENDERING_SUSPENDING_BIT, {{1, 1}, {3, 2}}, 2, 0, 1, &color};
    vkCmdBeginRendering(client->commands, &rendering);
    vkCmdClearAttachments(client->commands, 1,
                          &(VkClearAttachment){VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color.uint32 = {2}}}, 1,
                          &(VkClearRect){{{2, 2}, {2, 1}}, 1, 1});
    vkCmdEndRendering(client->commands);
    rendering.flags = VK_RENDERING_RESUMING_BIT;
    vkCmdBeginRendering(client->commands, &rendering);
    ASSERT_DRAWN(client, canvas, "0000 0111 0111 0000 | 0000 0111 0122 0000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(each_view_is_loaded_once_and_reads_its_own_input),
        CLIENT_TEST(a_secondary_buffer_draws_what_the_subpass_resolves),
        CLIENT_TEST(clears_keep_to_their_area_and_a_resumed_rendering_has_none),
    };
    return RUN_ON_CHIPS(tests);
}
