/* usage: vulkan_application [FILE GROUPS]...
 * Dispatches each compute shader over one buffer of 1,024 words at binding 0, with constant 0 specialized
 * to 7. If there are any groups, the pipeline of x.comp is named my_x. Prints the device's name and the first
 * four words. Like many applications, it takes no notice of a lost device. */
#include "client.h"

#include "host/files.h"

#include <stdlib.h>

static void run_file(Client *client, Layout layout, const char *path, uint32_t groups)
{
    VkShaderModule module = shader_module(client, path, read_text(&client->context, path).data);
    VkComputePipelineCreateInfo info = compute_pipeline_info(module, layout.handle);
    info.stage.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){7}};
    VkPipeline pipeline = create_compute_pipeline(client, &info);
    VkDebugUtilsObjectNameInfoEXT name = {
        TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL, VK_OBJECT_TYPE_PIPELINE, (uintptr_t)pipeline,
        format_string(&client->context, "my_%.*s", (int)strcspn(path, "."), path)};
    if (groups)
        MUST(PROC(client, SetDebugUtilsObjectNameEXT)(client->device, &name));
    bind_pipeline(client, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, layout);
    if (groups)
        vkCmdDispatch(client->commands, groups, 1, 1);
    try_submit(client);
}

static void run_files(Context *context, void *data)
{
    Client *client = (Client *)((char *)context - offsetof(Client, context));
    HostBuffer buffer = host_buffer(client, NULL, 4096);
    Layout layout = storage_layout(client, &buffer, 1);
    for (char **word = data; word[0] && word[1]; word += 2)
        run_file(client, layout, word[0], (uint32_t)strtoul(word[1], NULL, 10));
    const uint32_t *words = buffer.words;
    printf("%s: %u %u %u %u\n", client->properties.deviceName, words[0], words[1], words[2], words[3]);
}

int main(int argc, char **argv)
{
    void *state;
    client_open(&state);
    Context *context = &((Client *)state)->context;
    Status status = context_run(context, run_files, argv + MIN(argc, 1));
    if (status != STATUS_OK)
        fprintf(stderr, "%s\n", context->message);
    client_close(&state);
    return status != STATUS_OK;
}
