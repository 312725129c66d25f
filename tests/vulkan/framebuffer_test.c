/* What becomes of a fragment: coverage, the depth and stencil tests, and blending. */
#include "drawing.h"

static void depth_is_biased_bounded_and_tested(void **state)
{
    Client *client = *state;
    Canvas color = new_canvas(client, DIGITS, 1, 1), depth = new_canvas(client, DEPTH_STENCIL, 1, 1);
    PipelineInfo *info = pipeline_info(client, PLAIN_VERTEX, DIGIT_FRAGMENT, &color, &depth);
    info->depth.depthTestEnable = info->depth.depthWriteEnable = info->depth.depthBoundsTestEnable = true;
    info->depth.depthCompareOp = VK_COMPARE_OP_LESS;
    info->raster.depthBiasConstantFactor = -(float)(1 << 23);
    info->raster.depthBiasClamp = -0.125f;
    make_dynamic(info, VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE);
    make_dynamic(info, VK_DYNAMIC_STATE_DEPTH_BOUNDS);
    begin_drawing(client, &color, &depth);
    use_pipeline(client, info);
    vkCmdSetDepthBounds(client->commands, 0, 1);
    vkCmdSetDepthBiasEnable(client->commands, false);
    DRAW(client, BOX(0, 0, 2, 4, 0.25f, 1), ALL_OVER(0.5f, 2));
    vkCmdSetDepthBiasEnable(client->commands, true);
    DRAW(client, BOX(0, 0, 3, 2, 0.5f, 3));
    vkCmdSetDepthBounds(client->commands, 0.3f, 0.4f);
    DRAW(client, BOX(0, 1, 4, 3, 0.25f, 4));
    ASSERT_DRAWN(client, color, "1130 1140 1100 1100");
    assert_memory_equal(read_canvas(client, depth, VK_IMAGE_ASPECT_DEPTH_BIT).floats,
                        ((float[]){0.25f, 0.25f, 0.375f, 0.5f, 0.25f, 0.25f, 0.125f}), 7 * sizeof(float));
}

static void stencil_is_written_for_each_face_without_a_fragment_shader(void **state)
{
    Client *client = *state;
    Canvas color = new_canvas(client, DIGITS, 1, 1), depth = new_canvas(client, DEPTH_STENCIL, 1, 1);
    PipelineInfo *info = pipeline_info(client, PLAIN_VERTEX, NULL, &color, &depth);
    info->depth.depthTestEnable = info->depth.stencilTestEnable = true;
    info->depth.depthCompareOp = VK_COMPARE_OP_LESS;
    info->depth.front.compareMask = info->depth.back.compareMask = 0xff;
    info->depth.front.writeMask = 0xff;
    info->depth.back.writeMask = 0x7;
    make_dynamic(info, VK_DYNAMIC_STATE_STENCIL_OP);
    make_dynamic(info, VK_DYNAMIC_STATE_STENCIL_REFERENCE);
    vkCmdSetStencilReference(client->commands, VK_STENCIL_FACE_FRONT_AND_BACK, 9);
    vkCmdSetStencilOp(client->commands, VK_STENCIL_FACE_FRONT_BIT, VK_STENCIL_OP_ZERO, VK_STENCIL_OP_REPLACE,
                      VK_STENCIL_OP_INCREMENT_AND_WRAP, VK_COMPARE_OP_GREATER);
    vkCmdSetStencilOp(client->commands, VK_STENCIL_FACE_BACK_BIT, VK_STENCIL_OP_KEEP, VK_STENCIL_OP_INVERT,
                      VK_STENCIL_OP_KEEP, VK_COMPARE_OP_ALWAYS);
    begin_drawing(client, &color, &depth);
    use_pipeline(client, info);
    DRAW(client, BOX(2, 0, 0, 1, 0, 0), BOX(3, 0, 1, 1, 0.75f, 0), BOX(0, 2, 2, 3, 0, 0));
    ASSERT_DRAWN(client, depth, "9021 1111 6611 1111");
}

static void push_colors(Client *client, const PipelineInfo *info, const float colors[8])
{
    vkCmdPushConstants(client->commands, info->whole.layout, VK_SHADER_STAGE_ALL, 0, 8 * sizeof(float),
                       colors);
}

static uint32_t first_texel(Client *client, Canvas canvas)
{
    return read_canvas(client, canvas, VK_IMAGE_ASPECT_COLOR_BIT).words[0];
}

/* Draws two colours over two attachments that hold 0x33333333. */
static void draw_colors(Client *client, PipelineInfo *info, const Canvas canvases[2])
{
    VkRenderingAttachmentInfo colors[] = {cleared(canvases[0]), cleared(canvases[1])};
    colors[0].clearValue = colors[1].clearValue = (VkClearValue){{{0.2f, 0.2f, 0.2f, 0.2f}}};
    vkCmdBeginRendering(client->commands, &(VkRenderingInfo){TYPE(RENDERING_INFO), .renderArea = WHOLE_CANVAS,
                                                             1, 0, info->blend.attachmentCount, colors});
    use_pipeline(client, info);
    push_colors(client, info, (const float[]){1, 0, 1, 0, 0, 1, 1, 1});
    DRAW(client, ALL_OVER(0, 0));
    vkCmdEndRendering(client->commands);
}

static void each_attachment_has_its_own_blending_and_write_mask(void **state)
{
    Client *client = *state;
    Canvas canvases[] = {new_canvas(client, RGBA8, 1, 1), new_canvas(client, RGBA8, 1, 1)};
    PipelineInfo *info = pipeline_info(client, PLAIN_VERTEX, COLOR_FRAGMENT, canvases, NULL);
    info->blend.attachmentCount = info->rendering.colorAttachmentCount = 2;
    info->colors[0] = (VkPipelineColorBlendAttachmentState){true,
                                                            VK_BLEND_FACTOR_CONSTANT_COLOR,
                                                            VK_BLEND_FACTOR_ONE,
                                                            VK_BLEND_OP_ADD,
                                                            VK_BLEND_FACTOR_ONE,
                                                            VK_BLEND_FACTOR_ONE,
                                                            VK_BLEND_OP_MAX,
                                                            0xf};
    memcpy(info->blend.blendConstants, (float[]){0.2f, 1, 0.4f, 1}, sizeof(info->blend.blendConstants));
    info->colors[1].colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_B_BIT;
    draw_colors(client, info, canvases);
    assert_int_equal(first_texel(client, canvases[0]), 0x33993366);
    assert_int_equal(first_texel(client, canvases[1]), 0x33ff3300);

    info->blend.logicOpEnable = true;
    info->blend.logicOp = VK_LOGIC_OP_AND_REVERSE;
    info->blend.pNext = &(VkPipelineColorWriteCreateInfoEXT){TYPE(PIPELINE_COLOR_WRITE_CREATE_INFO_EXT), NULL,
                                                             2, (VkBool32[]){true, false}};
    draw_colors(client, info, canvases);
    assert_int_equal(first_texel(client, canvases[0]), 0x00cc00cc);
    assert_int_equal(first_texel(client, canvases[1]), 0x33333333);
}

static void the_second_source_is_a_blend_factor(void **state)
{
    Client *client = *state;
    Canvas canvases[2] = {new_canvas(client, RGBA8, 1, 1)};
    PipelineInfo *info = pipeline_info(
        client, PLAIN_VERTEX,
        GLSL(layout(push_constant) uniform Push { vec4 colors[2]; };
                           layout(location = 0) out vec4 first; layout(location = 0, index = 1) out vec4 second;
                           void main() { first = colors[0], second = colors[1]; }), canvases, NULL);
    info->colors[0] = (VkPipelineColorBlendAttachmentState){true,
                                                            VK_BLEND_FACTOR_SRC1_COLOR,
                                                            VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR,
                                                            VK_BLEND_OP_ADD,
                                                            VK_BLEND_FACTOR_ZERO,
                                                            VK_BLEND_FACTOR_SRC1_ALPHA,
                                                            VK_BLEND_OP_ADD,
                                                            0xf};
    draw_colors(client, info, canvases);
    assert_int_equal(first_texel(client, canvases[0]), 0x33ff0033);
}

/* Draws red with that alpha into four samples, and gives their average. */
static uint32_t resolved_texel(Client *client, PipelineInfo *info, float alpha)
{
    Canvas samples = new_canvas(client, RGBA8, 4, 1), resolved = new_canvas(client, RGBA8, 1, 1);
    VkRenderingAttachmentInfo color = cleared(samples);
    color.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
    color.resolveImageView = resolved.view;
    info->multisample.rasterizationSamples = 4;
    vkCmdBeginRendering(client->commands, &(VkRenderingInfo){TYPE(RENDERING_INFO), .renderArea = WHOLE_CANVAS,
                                                             1, 0, 1, &color});
    use_pipeline(client, info);
    push_colors(client, info, (const float[8]){1, 0, 0, alpha});
    DRAW(client, ALL_OVER(0, 0));
    vkCmdEndRendering(client->commands);
    return first_texel(client, resolved);
}

static void the_sample_mask_and_alpha_narrow_coverage(void **state)
{
    Client *client = *state;
    PipelineInfo *info =
        pipeline_info(client, PLAIN_VERTEX, COLOR_FRAGMENT, &(Canvas){.format = RGBA8}, NULL);
    info->multisample.pSampleMask = &(VkSampleMask){0xd};
    assert_int_equal(resolved_texel(client, info, 0), 0x000000bf);
    info->multisample.pSampleMask = NULL;
    info->multisample.alphaToCoverageEnable = info->multisample.alphaToOneEnable = true;
    assert_int_equal(resolved_texel(client, info, 0.25f), 0x40000040);
}

static void a_sample_that_alpha_uncovers_keeps_its_stencil(void **state)
{
    Client *client = *state;
    Canvas color = new_canvas(client, RGBA8, 1, 1), depth = new_canvas(client, DEPTH_STENCIL, 1, 1);
    PipelineInfo *info = pipeline_info(client, PLAIN_VERTEX, COLOR_FRAGMENT, &color, &depth);
    info->multisample.alphaToCoverageEnable = info->depth.stencilTestEnable = true;
    info->depth.back =
        (VkStencilOpState){.passOp = VK_STENCIL_OP_ZERO, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 1};
    begin_drawing(client, &color, &depth);
    use_pipeline(client, info);
    for (unsigned i = 0; i < 2; i++) {
        push_colors(client, info, (const float[8]){0, 0, 0, (float)i});
        DRAW(client, BOX(0, (float)i, 4, (float)i + 1, 0, 0));
    }
    ASSERT_DRAWN(client, depth, "1111 0000 1111 1111");
}

/* One of the four standard positions lies in the left quarter of its pixel. */
static void the_pipeline_turns_sample_shading_on(void **state)
{
    Client *client = *state;
    PipelineInfo *info = pipeline_info(client, PLAIN_VERTEX,
                                       GLSL(layout(location = 0) out vec4 color;
                                            void main() { color = vec4(gl_FragCoord.x < 0.25, 0, 0, 0); }),
                                            &(Canvas){.format = RGBA8}, NULL);
    assert_int_equal(resolved_texel(client, info, 0), 0);
    info->multisample.sampleShadingEnable = true;
    info->multisample.minSampleShading = 1;
    assert_int_equal(resolved_texel(client, info, 0), 0x40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(depth_is_biased_bounded_and_tested),
        CLIENT_TEST(stencil_is_written_for_each_face_without_a_fragment_shader),
        CLIENT_TEST(each_attachment_has_its_own_blending_and_write_mask),
        CLIENT_TEST(the_second_source_is_a_blend_factor),
        CLIENT_TEST(the_sample_mask_and_alpha_narrow_coverage),
        CLIENT_TEST(a_sample_that_alpha_uncovers_keeps_its_stencil),
        CLIENT_TEST(the_pipeline_turns_sample_shading_on),
    };
    return RUN_ON_CHIPS(tests);
}
