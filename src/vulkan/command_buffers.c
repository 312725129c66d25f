/* Command pools and buffers. */
#include "vulkan/tables.h"

typedef struct Command {
    struct Command *next;
    const char *name;
    ReplayFunction *run;
    const void *arguments;
} Command;

struct VkCommandPool_T {
    Object object;
};

struct VkCommandBuffer_T {
    Object object;
    Context context;
    Command *first, *last;
    bool is_out_of_memory;
};

VkResult shoal_CreateCommandPool(Call *call, VkDevice device, const VkCommandPoolCreateInfo *info,
                                 VkCommandPool *made)
{
    *made = NEW_OBJECT(call, VkCommandPool, NULL);
    return VK_SUCCESS;
}

static void forget_commands(void *self)
{
    VkCommandBuffer commands = self;
    context_release(&commands->context);
    commands->first = commands->last = NULL;
    commands->is_out_of_memory = false;
}

VkResult shoal_ResetCommandPool(Call *call, VkDevice device, VkCommandPool pool,
                                VkCommandPoolResetFlags flags)
{
    for (Object *child = pool->object.children; child; child = child->next_sibling)
        forget_commands(child);
    return VK_SUCCESS;
}

/* A pool holds no memory of its own. */
void shoal_TrimCommandPool(Call *call, VkDevice device, VkCommandPool pool, VkCommandPoolTrimFlags flags)
{
}

VkResult shoal_AllocateCommandBuffers(Call *call, VkDevice device, const VkCommandBufferAllocateInfo *info,
                                      VkCommandBuffer *made)
{
    uint32_t count = info->commandBufferCount;
    memset(made, 0, count * sizeof(*made));
    call->allocator = &info->commandPool->object.allocator;
    for (uint32_t i = 0; i < count; i++) {
        VkCommandBuffer commands = NEW_OBJECT(call, VkCommandBuffer, forget_commands);
        context_init(&commands->context, NULL);
        object_adopt(info->commandPool, commands);
    }
    for (Object *object = call->made; object; object = object->made_before)
        made[--count] = (VkCommandBuffer)object;
    return VK_SUCCESS;
}

void shoal_FreeCommandBuffers(Call *call, VkDevice device, VkCommandPool pool, uint32_t count,
                              const VkCommandBuffer *list)
{
    for (uint32_t i = 0; i < count; i++)
        object_destroy(list[i]);
}

VkResult shoal_ResetCommandBuffer(Call *call, VkCommandBuffer commands, VkCommandBufferResetFlags flags)
{
    forget_commands(commands);
    return VK_SUCCESS;
}

VkResult shoal_BeginCommandBuffer(Call *call, VkCommandBuffer commands, const VkCommandBufferBeginInfo *info)
{
    forget_commands(commands);
    return VK_SUCCESS;
}

VkResult shoal_EndCommandBuffer(Call *call, VkCommandBuffer commands)
{
    return commands->is_out_of_memory ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

void *keep_array(Arena *arena, const void *items, size_t count, size_t item_size, KeepFunction *keep)
{
    if (!items || !count)
        return NULL;
    char *copy = memcpy(arena_raw(arena, count * item_size), items, count * item_size);
    for (size_t i = 0; keep && i < count; i++)
        keep(arena, copy + i * item_size);
    return copy;
}

void *keep_chain(Arena *arena, const void *chain)
{
    for (const VkBaseInStructure *structure = chain; structure; structure = structure->pNext)
        for (const ChainedStructure *known = chained_structures; known->size; known++)
            if (known->type == structure->sType)
                return keep_array(arena, structure, 1, known->size, known->keep);
    return NULL;
}

char *keep_string(Arena *arena, const char *text)
{
    return text ? arena_string(arena, text, strlen(text)) : NULL;
}

typedef struct Recording {
    VkCommandBuffer commands;
    Command command;
    size_t size;
    KeepFunction *keep;
} Recording;

static void append_command(Context *context, void *data)
{
    const Recording *recording = data;
    VkCommandBuffer commands = recording->commands;
    Command *command = NEW(&context->arena, Command);
    *command = recording->command;
    command->arguments = keep_array(&context->arena, command->arguments, 1, recording->size, recording->keep);
    *(commands->last ? &commands->last->next : &commands->first) = command;
    commands->last = command;
}

void record_command(VkCommandBuffer commands, const char *name, ReplayFunction *run, const void *arguments,
                    size_t size, KeepFunction *keep)
{
    Recording recording = {commands, {NULL, name, run, arguments}, size, keep};
    commands->is_out_of_memory |= context_run(&commands->context, append_command, &recording) != STATUS_OK;
}

typedef struct Step {
    Replay *replay;
    const Command *command;
} Step;

static void run_command(Context *context, void *data)
{
    const Step *step = data;
    step->command->run(step->replay, step->command->arguments);
}

static void replay_commands(Replay *replay, VkCommandBuffer commands)
{
    Context *context = replay->context;
    for (const Command *command = commands->first; command; command = command->next) {
        ArenaMark mark = arena_mark(&context->scratch);
        Status status = context_run(context, run_command, &(Step){replay, command});
        arena_rewind(&context->scratch, mark);
        if (status != STATUS_OK)
            fail(context, status, "%s: %s", command->name, context->message);
    }
}

void shoal_CmdExecuteCommands(Replay *replay, uint32_t count, const VkCommandBuffer *list)
{
    for (uint32_t i = 0; i < count; i++)
        replay_commands(replay, list[i]);
}

void replay_primary(VkDevice device, VkCommandBuffer commands)
{
    if (!device->replay_arena)
        device->replay_arena = arena_new(&device->context);
    arena_rewind(device->replay_arena, (ArenaMark){0});
    Replay replay = {device, &device->machine, &device->context, device->replay_arena};
    replay_commands(&replay, commands);
}

/* The group has one device. */
void shoal_CmdSetDeviceMask(Replay *replay, uint32_t mask)
{
}
