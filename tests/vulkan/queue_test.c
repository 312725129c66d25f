/* The order of work: semaphores, fences, events, secondary command buffers and transfers. */
#include "client.h"

enum { MILLISECOND = 1000000 };

static VkCommandBuffer begin_commands(Client *client, VkCommandBufferLevel level)
{
    VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, client->command_pool, level,
                                        1};
    VkCommandBuffer commands;
    MUST(vkAllocateCommandBuffers(client->device, &info, &commands));
    VkCommandBufferInheritanceInfo inherited = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
    MUST(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                              VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inherited}));
    return commands;
}

/* Each run takes a word from n to 10 n + 1. */
static VkCommandBuffer record_step(Client *client, HostBuffer buffer, VkCommandBufferLevel level)
{
    VkCommandBuffer usual = client->commands, commands = begin_commands(client, level);
    client->commands = commands;
    dispatch(client, storage_layout(client, &buffer, 1),
             GLSL(layout(binding = 0) buffer B { uint word; }; void main() { word = 10 * word + 1; }), 1);
    client->commands = usual;
    MUST(vkEndCommandBuffer(commands));
    return commands;
}

static VkResult await_value(Client *client, VkSemaphore timeline, uint64_t value, uint64_t timeout)
{
    VkSemaphoreWaitInfo info = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1, &timeline, &value};
    return vkWaitSemaphores(client->device, &info, timeout);
}

static void batches_wait_for_values_that_the_host_signals_later(void **state)
{
    Client *client = *state;
    HostBuffer buffer = host_buffer(client, NULL, 4);
    VkCommandBufferSubmitInfo step = {TYPE(COMMAND_BUFFER_SUBMIT_INFO), NULL,
                                      record_step(client, buffer, VK_COMMAND_BUFFER_LEVEL_PRIMARY)};
    VkSemaphore timeline;
    CREATE(
        client, Semaphore, &timeline, TYPE(SEMAPHORE_CREATE_INFO),
        &(VkSemaphoreTypeCreateInfo){TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, VK_SEMAPHORE_TYPE_TIMELINE, 5});
    for (uint64_t value = 10; value <= 20; value += 10) {
        VkSemaphoreSubmitInfo wait = {TYPE(SEMAPHORE_SUBMIT_INFO), NULL, timeline, value,
                                      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
        VkSemaphoreSubmitInfo signal = wait;
        signal.value++;
        MUST(vkQueueSubmit2(client->queue, 1,
                            &(VkSubmitInfo2){TYPE(SUBMIT_INFO_2), NULL, 0, 1, &wait, 1, &step, 1, &signal},
                            NULL));
    }
    for (uint64_t value = 10; value <= 20; value += 10) {
        assert_int_equal(await_value(client, timeline, value + 1, MILLISECOND), VK_TIMEOUT);
        buffer.words[0] += 2;
        MUST(vkSignalSemaphore(client->device,
                               &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, timeline, value}));
        MUST(await_value(client, timeline, value + 1, UINT64_MAX));
    }
    ASSERT_WORDS(buffer.words, 231);
    uint64_t last;
    MUST(vkGetSemaphoreCounterValue(client->device, timeline, &last));
    assert_int_equal(last, 21);
    MUST(vkQueueWaitIdle(client->queue));
}

static void a_fence_follows_batches_that_a_binary_semaphore_joins(void **state)
{
    Client *client = *state;
    HostBuffer buffer = host_buffer(client, NULL, 4);
    VkCommandBuffer step = record_step(client, buffer, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkSemaphore semaphore;
    VkFence fence;
    CREATE(client, Semaphore, &semaphore, TYPE(SEMAPHORE_CREATE_INFO));
    CREATE(client, Fence, &fence, TYPE(FENCE_CREATE_INFO), .flags = VK_FENCE_CREATE_SIGNALED_BIT);
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo batches[] = {{TYPE(SUBMIT_INFO), .commandBufferCount = 1, &step, 1, &semaphore},
                              {TYPE(SUBMIT_INFO), NULL, 1, &semaphore, &stage, 1, &step}};
    for (unsigned round = 0; round < 2; round++) {
        MUST(vkGetFenceStatus(client->device, fence));
        MUST(vkResetFences(client->device, 1, &fence));
        assert_int_equal(vkGetFenceStatus(client->device, fence), VK_NOT_READY);
        MUST(vkQueueSubmit(client->queue, 2, batches, fence));
        MUST(vkWaitForFences(client->device, 1, &fence, true, UINT64_MAX));
    }
    ASSERT_WORDS(buffer.words, 1111);
}

static void events_pass_between_the_queue_and_the_host(void **state)
{
    Client *client = *state;
    HostBuffer buffer = host_buffer(client, NULL, 4);
    VkEvent go, done;
    CREATE(client, Event, &go, TYPE(EVENT_CREATE_INFO));
    CREATE(client, Event, &done, TYPE(EVENT_CREATE_INFO));
    VkCommandBuffer commands = begin_commands(client, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkCmdWaitEvents(commands, 1, &go, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL,
                    0, NULL, 0, NULL);
    VkCommandBuffer step = record_step(client, buffer, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){step, step});
    vkCmdSetEvent(commands, done, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    MUST(vkEndCommandBuffer(commands));
    MUST(vkQueueSubmit(client->queue, 1,
                       &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, &commands}, NULL));
    /* A waiting queue does not keep the host from allocating. */
    buffer.words[0] = host_buffer(client, &(uint32_t){7}, 4).words[0];
    assert_int_equal(vkGetEventStatus(client->device, done), VK_EVENT_RESET);
    MUST(vkSetEvent(client->device, go));
    MUST(vkQueueWaitIdle(client->queue));
    assert_int_equal(vkGetEventStatus(client->device, done), VK_EVENT_SET);
    ASSERT_WORDS(buffer.words, 711);
}

static void transfers_keep_the_bytes_that_were_recorded(void **state)
{
    Client *client = *state;
    HostBuffer first = host_buffer(client, NULL, 18), second = host_buffer(client, NULL, 24);
    uint32_t word = 0x0a0b0c0d;
    vkCmdFillBuffer(client->commands, first.handle, 4, VK_WHOLE_SIZE, 9);
    barrier(client);
    vkCmdUpdateBuffer(client->commands, first.handle, 8, sizeof(word), &word);
    word = 0;
    barrier(client);
    vkCmdCopyBuffer(client->commands, first.handle, second.handle, 2,
                    (VkBufferCopy[]){{0, 4, 18}, {9, 0, 2}});
    submit(client);
    ASSERT_WORDS(second.words, 0x0b0c, 0, 9, 0x0a0b0c0d, 9, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(batches_wait_for_values_that_the_host_signals_later),
        CLIENT_TEST(a_fence_follows_batches_that_a_binary_semaphore_joins),
        CLIENT_TEST(events_pass_between_the_queue_and_the_host),
        CLIENT_TEST(transfers_keep_the_bytes_that_were_recorded),
    };
    return RUN_ON_CHIPS(tests);
}
