/* Objects and their memory: the application's allocator, pools, and the misuse that the driver survives. */
#include "client.h"

#include <stdlib.h>

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER

static const char INCREMENT[] = GLSL(layout(binding = 0) buffer B { uint word; }; void main() { word++; });

typedef struct Budget {
    unsigned left, live;
} Budget;

static void *allocate(void *user, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
    (void)scope;
    Budget *budget = user;
    if (!budget->left)
        return NULL;
    budget->left--;
    budget->live++;
    return aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void *reallocate(void *user, void *block, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
    return block ? NULL : allocate(user, size, alignment, scope);
}

static void release(void *user, void *block)
{
    ((Budget *)user)->live -= block != NULL;
    free(block);
}

static void a_pipeline_that_runs_out_of_memory_leaves_none(void **state)
{
    Client *client = *state;
    VkComputePipelineCreateInfo info = compute_pipeline_info(shader_module(client, "test.comp", INCREMENT),
                                                             SIMPLE_LAYOUT(client, STORAGE).handle);
    Budget budget = {0};
    VkAllocationCallbacks allocator = {&budget, allocate, reallocate, release};
    VkPipeline pipeline;
    unsigned granted = 0;
    start_overhearing(client);
    for (VkResult result;
         (result = vkCreateComputePipelines(client->device, NULL, 1, &info, &allocator, &pipeline));) {
        assert_int_equal(result, VK_ERROR_OUT_OF_HOST_MEMORY);
        assert_null(pipeline);
        assert_int_equal(budget.live, 0);
        budget.left = ++granted;
    }
    assert_matches(overheard(client), "vkCreateComputePipelines: .*memory");
    vkDestroyPipeline(client->device, pipeline, &allocator);
    assert_int_equal(budget.live, 0);
}

static void a_pipeline_outlives_its_module_and_layout(void **state)
{
    Client *client = *state;
    HostBuffer buffer = host_buffer(client, NULL, 4);
    Layout layout = storage_layout(client, &buffer, 1);
    uint32_t kept = client->owned.count;
    VkPipeline pipeline = compute_pipeline(client, SIMPLE_LAYOUT(client, STORAGE).handle, INCREMENT);
    for (uint32_t i = kept; i + 1 < client->owned.count; i++) {
        Owned *owned = &client->owned.items[i];
        owned->destroy(client->device, owned->handle, NULL);
        owned->handle = NULL;
    }
    bind_pipeline(client, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, layout);
    vkCmdDispatch(client->commands, 1, 1, 1);
    submit(client);
    ASSERT_WORDS(buffer.words, 1);
}

static void a_full_pool_has_room_again_once_a_set_is_freed(void **state)
{
    Client *client = *state;
    VkDescriptorSetLayout layout = SIMPLE_LAYOUT(client, STORAGE).set_layout;
    VkDescriptorPool pool;
    CREATE(client, DescriptorPool, &pool, TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL,
           VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, 2, 1, &(VkDescriptorPoolSize){STORAGE, 2});
    VkDescriptorSetAllocateInfo info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), NULL, pool, 1,
                                        (VkDescriptorSetLayout[]){layout, layout}};
    VkDescriptorSet first, more[2];
    MUST(vkAllocateDescriptorSets(client->device, &info, &first));
    info.descriptorSetCount = 2;
    assert_int_equal(vkAllocateDescriptorSets(client->device, &info, more), VK_ERROR_OUT_OF_POOL_MEMORY);
    assert_true(!more[0] && !more[1]);
    MUST(vkFreeDescriptorSets(client->device, pool, 1, &first));
    MUST(vkAllocateDescriptorSets(client->device, &info, more));
    MUST(vkResetDescriptorPool(client->device, pool, 0));
    MUST(vkAllocateDescriptorSets(client->device, &info, more));
}

static void the_heap_ends_and_a_shader_reaches_far_into_it(void **state)
{
    Client *client = *state;
    VkDeviceMemory memory;
    start_overhearing(client);
    assert_int_equal(vkAllocateMemory(client->device,
                                      &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), NULL, 1ull << 40},
                                      NULL, &memory),
                     VK_ERROR_OUT_OF_DEVICE_MEMORY);
    assert_matches(overheard(client), "no room");

    const VkDeviceSize offset = 3ull << 30;
    HostBuffer far;
    CREATE(client, Buffer, &far.handle, TYPE(BUFFER_CREATE_INFO), .size = 4,
           VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    memory = allocate_memory(client, (VkMemoryRequirements){offset + 256, 1, UINT32_MAX});
    MUST(vkBindBufferMemory(client->device, far.handle, memory, offset));
    MUST(vkMapMemory(client->device, memory, offset, 4, 0, (void **)&far.bytes));
    far.words[0] = 8;
    dispatch(client, storage_layout(client, &far, 1), INCREMENT, 1);
    submit(client);
    ASSERT_WORDS(far.words, 9);
}

static void a_module_that_is_no_spirv_is_refused(void **state)
{
    Client *client = *state;
    VkShaderModule module;
    CREATE(client, ShaderModule, &module, TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = 24,
           (uint32_t[]){0x07230203, 0x10000, 0, 10, 0, 0xffff0011});
    VkComputePipelineCreateInfo info = compute_pipeline_info(module, pipeline_layout(client, NULL, 0));
    VkPipeline pipeline;
    start_overhearing(client);
    assert_int_equal(vkCreateComputePipelines(client->device, NULL, 1, &info, NULL, &pipeline),
                     VK_ERROR_UNKNOWN);
    assert_matches(overheard(client), "is refused: word 5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(a_pipeline_that_runs_out_of_memory_leaves_none),
        CLIENT_TEST(a_pipeline_outlives_its_module_and_layout),
        CLIENT_TEST(a_full_pool_has_room_again_once_a_set_is_freed),
        CLIENT_TEST(the_heap_ends_and_a_shader_reaches_far_into_it),
        CLIENT_TEST(a_module_that_is_no_spirv_is_refused),
    };
    return RUN_ON_CHIPS(tests);
}
