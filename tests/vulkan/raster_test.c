/* The fixed function between the vertex and the fragment shader. */
#include "drawing.h"

static void faces_are_culled_by_their_winding(void **state)
{
    Client *client = *state;
    Canvas canvas;
    PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
    make_dynamic(info, VK_DYNAMIC_STATE_CULL_MODE);
    make_dynamic(info, VK_DYNAMIC_STATE_FRONT_FACE);
    use_pipeline(client, info);
    for (unsigned i = 0; i < 8; i++) {
        float x = (float)(i % 4), y = i < 4 ? 0 : 2;
        vkCmdSetCullMode(client->commands, i % 4);
        vkCmdSetFrontFace(client->commands, (VkFrontFace)(i / 4));
        DRAW(client, BOX(x, y, x + 1, y + 1, 0, 1), BOX(x + 1, y + 1, x, y + 2, 0, 2));
    }
    ASSERT_DRAWN(client, canvas, "1100 2020 1010 2200");
}

static void static_state_replaces_dynamic_state_and_not_the_reverse(void **state)
{
    Client *client = *state;
    Canvas canvas;
    PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
    info->scissors[0] = (VkRect2D){{0, 3}, {2, 1}};
    vkCmdSetScissor(client->commands, 0, 1, &(VkRect2D){{1, 1}, {3, 1}});
    make_dynamic(info, VK_DYNAMIC_STATE_SCISSOR);
    use_pipeline(client, info);
    DRAW(client, ALL_OVER(0, 1));
    info->dynamic.dynamicStateCount = 0;
    use_pipeline(client, info);
    DRAW(client, ALL_OVER(0, 2));
    ASSERT_DRAWN(client, canvas, "0000 0111 0000 2200");
}

static void a_shader_chooses_the_viewport_and_the_layer(void **state)
{
    Client *client = *state;
    Canvas canvas = new_canvas(client, DIGITS, 1, 2);
    PipelineInfo *info =
        pipeline_info(client,
                      PLAIN_VERTEX_WITH("#extension GL_ARB_shader_viewport_layer_array : enable\n",
                                        "gl_Layer = int(number / 2); gl_ViewportIndex = int(number % 2);"),
                      DIGIT_FRAGMENT, &canvas, NULL);
    info->viewport.viewportCount = info->viewport.scissorCount = 2;
    info->viewports[1] = (VkViewport){2, 4, 2, -4, 0, 1};
    info->scissors[0].extent.width = 1;
    begin_drawing(client, &canvas, NULL);
    use_pipeline(client, info);
    DRAW(client, BOX(0, 0, 4, 1, 0, 1), BOX(0, 0, 4, 2, 0, 2), BOX(0, 0, 2, 2, 0, 3));
    ASSERT_DRAWN(client, canvas, "0000 0000 0000 0011 | 2000 2000 0030 0030");
}

/* Depth runs from -1.25 to 1.75 over the pixels' centres. */
static void draw_slope(Client *client, float row)
{
    DRAW(client, {0, row, -1.75f, 1}, {4, row, 2.25f, 1}, {0, row + 1, -1.75f, 1}, {4, row, 2.25f, 1},
         {4, row + 1, 2.25f, 1}, {0, row + 1, -1.75f, 1});
}

static void depth_is_clipped_unless_the_pipeline_says_otherwise(void **state)
{
    Client *client = *state;
    Canvas canvas;
    PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
    info->viewports[0].maxDepth = 0;
    use_pipeline(client, info);
    draw_slope(client, 0);
    info->raster.depthClampEnable = true;
    use_pipeline(client, info);
    draw_slope(client, 1);
    info->raster.pNext = &(VkPipelineRasterizationDepthClipStateCreateInfoEXT){
        TYPE(PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT), .depthClipEnable = true};
    info->viewport.pNext = &(VkPipelineViewportDepthClipControlCreateInfoEXT){
        TYPE(PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT), .negativeOneToOne = true};
    use_pipeline(client, info);
    draw_slope(client, 2);
    ASSERT_DRAWN(client, canvas, "0010 1111 0110 0000");
}

static void distances_clip_samples_and_cull_primitives(void **state)
{
    Client *client = *state;
    Canvas canvas;
    use_pipeline(client, begin_digits(client,
                                      PLAIN_VERTEX_WITH("", "gl_ClipDistance[0] = vertex.x - 1;"
                                                            "gl_CullDistance[0] = 1.5 - vertex.y;"),
                                      &canvas));
    DRAW(client, BOX(0, 0, 4, 3, 0, 1), BOX(0, 2, 4, 4, 0, 2));
    ASSERT_DRAWN(client, canvas, "0111 0111 0111 0000");
}

static void the_first_or_the_last_vertex_provokes(void **state)
{
    static const struct {
        VkPrimitiveTopology topology;
        const char *pictures[2];
    } CASES[] = {
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, {"1112 1122 1222 2222", "3334 3344 3444 4444"}},
        {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN, {"2222 3222 3322 3332", "3333 4333 4433 4443"}},
    };
    Client *client = *state;
    for (unsigned i = 0; i < 2 * COUNT_OF(CASES); i++) {
        Canvas canvas;
        PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
        float third = i < 2 ? 0 : 4;
        info->assembly.topology = CASES[i / 2].topology;
        info->raster.pNext = &(VkPipelineRasterizationProvokingVertexStateCreateInfoEXT){
            TYPE(PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT), NULL, i % 2};
        info->raster.cullMode = VK_CULL_MODE_FRONT_BIT;
        use_pipeline(client, info);
        DRAW(client, {0, 0, 0, 1}, {4, 0, 0, 2}, {third, 4, 0, 3}, {4 - third, 4, 0, 4});
        ASSERT_DRAWN(client, canvas, CASES[i / 2].pictures[i % 2]);
    }
}

static void lines_and_points_have_a_size(void **state)
{
    Client *client = *state;
    Canvas canvas;
    PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
    info->assembly.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
    bool is_wide = client->properties.limits.lineWidthRange[1] >= 2;
    float y = is_wide ? 1 : 0.5f;
    info->raster.lineWidth = 2 * y;
    use_pipeline(client, info);
    DRAW(client, {0, y, 0, 1}, {3, y, 0, 2});
    info->assembly.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    use_pipeline(client, info);
    DRAW(client, {3, 3, 0, 3});
    ASSERT_DRAWN(client, canvas, is_wide ? "1110 1110 0033 0033" : "1110 0000 0033 0033");
}

static void a_bresenham_line_leaves_out_its_last_pixel_and_may_be_stippled(void **state)
{
    Client *client = *state;
    Canvas canvas;
    PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
    VkPipelineRasterizationLineStateCreateInfoEXT lines = {
        TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT),
        NULL,
        VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT,
        false,
        2,
        0x5};
    info->assembly.topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP;
    info->raster.pNext = &lines;
    use_pipeline(client, info);
    DRAW(client, {3.5f, 0.5f, 0, 1}, {0.5f, 0.5f, 0, 2}, {0.5f, 3.5f, 0, 3});
    lines.stippledLineEnable = client->is_amd;
    use_pipeline(client, info);
    DRAW(client, {0.5f, 3.5f, 0, 4}, {3.5f, 3.5f, 0, 5}, {3.5f, 0.5f, 0, 6});
    ASSERT_DRAWN(client, canvas, client->is_amd ? "2111 2005 2005 4400" : "2111 2005 2005 4445");
}

static void the_edges_and_corners_of_a_triangle_keep_its_flat_values(void **state)
{
    static const char *const PICTURES[] = {"1111 1010 1100 1000", "1111 1111 1100 1100"};
    Client *client = *state;
    for (unsigned i = 0; i < 2; i++) {
        Canvas canvas;
        PipelineInfo *info = begin_digits(client, PLAIN_VERTEX, &canvas);
        float near = i ? 1 : 0.5f, far = SIDE - near;
        info->raster.polygonMode = (VkPolygonMode)(VK_POLYGON_MODE_LINE + i);
        info->raster.pNext = &(VkPipelineRasterizationLineStateCreateInfoEXT){
            TYPE(PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT), NULL,
            VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT};
        use_pipeline(client, info);
        DRAW(client, {near, near, 0, 1}, {far, near, 0, 2}, {near, far, 0, 3});
        ASSERT_DRAWN(client, canvas, PICTURES[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(faces_are_culled_by_their_winding),
        CLIENT_TEST(static_state_replaces_dynamic_state_and_not_the_reverse),
        CLIENT_TEST(a_shader_chooses_the_viewport_and_the_layer),
        CLIENT_TEST(depth_is_clipped_unless_the_pipeline_says_otherwise),
        CLIENT_TEST(distances_clip_samples_and_cull_primitives),
        CLIENT_TEST(the_first_or_the_last_vertex_provokes),
        CLIENT_TEST(lines_and_points_have_a_size),
        CLIENT_TEST(a_bresenham_line_leaves_out_its_last_pixel_and_may_be_stippled),
        CLIENT_TEST(the_edges_and_corners_of_a_triangle_keep_its_flat_values),
    };
    return RUN_ON_CHIPS(tests);
}
