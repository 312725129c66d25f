/* A Vulkan application for tests, which reaches the driver through the Khronos loader.
 *
 * Each test has a device of its own, with every extension and feature but robustness, and a command buffer
 * that is being recorded. A call that fails, fails the test. Nothing needs to be destroyed. */
#ifndef SHOAL_TESTS_VULKAN_CLIENT_H
#define SHOAL_TESTS_VULKAN_CLIENT_H

#include "host/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <vulkan/vulkan.h>

#include <cmocka.h>

#define TYPE(NAME) VK_STRUCTURE_TYPE_##NAME
#define MUST(call) assert_int_equal(call, VK_SUCCESS)
/* A command of an extension: PROC(client, CmdPushDescriptorSetKHR)(...). */
#define PROC(client, Name) ((PFN_vk##Name)vkGetInstanceProcAddr((client)->instance, "vk" #Name))
/* Source text for shader_module(), which cannot hold directives. Its lines all count as one. */
#define GLSL(...) #__VA_ARGS__

typedef void Destructor(VkDevice device, void *handle, const VkAllocationCallbacks *allocator);

typedef struct Owned {
    Destructor *destroy;
    void *handle;
} Owned;

typedef struct Client {
    const char *target;
    bool is_amd;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptor_pool;
    Context context; /* its arena lasts for the test */
    VEC(Owned) owned;
    FILE *overheard;
    int standard_error;
} Client;

/* client.c */

/* The client is `*state`. It is of the chip and the driver that the environment names. */
int client_open(void **state);
int client_close(void **state);
#define CLIENT_TEST(test) cmocka_unit_test_setup_teardown(test, client_open, client_close)
/* The body of main(). Runs the tests with this build's driver on a chip of each generation, or on
 * $SHOAL_TARGET alone. $SHOAL_TESTS is a pattern that picks tests by name. */
int run_on_chips(const struct CMUnitTest *tests, size_t count);
#define RUN_ON_CHIPS(tests) run_on_chips(tests, COUNT_OF(tests))

bool has_extension(const Client *client, const char *name);
void *own(Client *client, Destructor *destroy, void *handle);
/* Has an object destroyed after the test, and gives it back: OWN(client, ImageView, view). */
#define OWN(client, Kind, handle) ((Vk##Kind)own(client, (Destructor *)vkDestroy##Kind, handle))
/* vkCreateKind() and OWN(), given the members of the structure: CREATE(client, Fence, &fence,
 * TYPE(FENCE_CREATE_INFO)). */
#define CREATE(client, Kind, made, ...)                                                                      \
    (MUST(vkCreate##Kind((client)->device, &(Vk##Kind##CreateInfo){__VA_ARGS__}, NULL, made)),               \
     OWN(client, Kind, *(made)))

/* Between all that came before and all that follows, the host included. */
void barrier(Client *client);
/* Runs what was recorded, waits, and starts recording anew. */
VkResult try_submit(Client *client);
void submit(Client *client);

/* Keeps what the driver prints from the first call to the second, which returns it. */
void start_overhearing(Client *client);
const char *overheard(Client *client);
/* The pattern is an extended regular expression. */
void assert_matches(const char *text, const char *pattern);

/* resources.c */

typedef struct HostBuffer {
    VkBuffer handle;
    VkDeviceAddress address;
    VkDeviceSize size;
    union {
        uint8_t *bytes;
        uint32_t *words;
        float *floats;
    };
} HostBuffer;

/* Visible to the host, and coherent. */
VkDeviceMemory allocate_memory(Client *client, VkMemoryRequirements requirements);
/* For every use. It holds zeros if `bytes` is NULL. */
HostBuffer host_buffer(Client *client, const void *bytes, VkDeviceSize size);
#define ASSERT_WORDS(words, ...)                                                                             \
    assert_memory_equal(words, ((const uint32_t[]){__VA_ARGS__}), sizeof((const uint32_t[]){__VA_ARGS__}))

/* `name` gives the stage, as "a.comp" does, and is the file in messages. Unless the source starts with its
 * own #version, it gets 460 and the common extensions. */
VkShaderModule shader_module(Client *client, const char *name, const char *source);

typedef struct Layout {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout handle;
    VkDescriptorSet set;
} Layout;

/* One set, with a descriptor at each of bindings 0, 1, ..., and 128 bytes of push constants. All are for
 * VK_SHADER_STAGE_ALL. */
Layout simple_layout(Client *client, const VkDescriptorType *types, uint32_t count);
#define SIMPLE_LAYOUT(client, ...)                                                                           \
    simple_layout(client, (const VkDescriptorType[]){__VA_ARGS__},                                           \
                  sizeof((const VkDescriptorType[]){__VA_ARGS__}) / sizeof(VkDescriptorType))
VkPipelineLayout pipeline_layout(Client *client, const VkDescriptorSetLayout *sets, uint32_t count);
/* `chain` is for VkDescriptorSetAllocateInfo. */
VkDescriptorSet allocate_set(Client *client, VkDescriptorSetLayout layout, const void *chain);
/* Given the other members of VkWriteDescriptorSet, for one descriptor. */
#define WRITE_DESCRIPTOR(client, set, binding, type, ...)                                                    \
    vkUpdateDescriptorSets((client)->device, 1,                                                              \
                           &(VkWriteDescriptorSet){TYPE(WRITE_DESCRIPTOR_SET), .dstSet = (set),              \
                                                   .dstBinding = (binding), .descriptorCount = 1,            \
                                                   .descriptorType = (type), __VA_ARGS__},                   \
                           0, NULL)
#define WHOLE(buffer) (&(VkDescriptorBufferInfo){(buffer).handle, 0, VK_WHOLE_SIZE})
/* A simple layout of storage buffers, with these in its set. */
Layout storage_layout(Client *client, const HostBuffer *buffers, uint32_t count);

VkComputePipelineCreateInfo compute_pipeline_info(VkShaderModule module, VkPipelineLayout layout);
VkPipeline create_compute_pipeline(Client *client, const VkComputePipelineCreateInfo *info);
VkPipeline compute_pipeline(Client *client, VkPipelineLayout layout, const char *source);
/* The pipeline, and the layout's set. */
void bind_pipeline(Client *client, VkPipelineBindPoint point, VkPipeline pipeline, Layout layout);
/* Records a dispatch of a new pipeline along x, and a barrier. */
void dispatch(Client *client, Layout layout, const char *source, uint32_t groups);

#endif
