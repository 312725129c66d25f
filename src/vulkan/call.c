/* The start and end of every entry point, and the forms that Vulkan's arguments take. */
#include "vulkan/object.h"

#include "api/compile.h"

#include <stdarg.h>
#include <stdio.h>

void call_begin(Call *call, const char *name, const VkAllocationCallbacks *allocator)
{
    context_init(&call->context, NULL);
    call->context.escape = &call->escape;
    call->name = name;
    call->allocator = allocator;
    call->failure = VK_SUCCESS;
    call->made = NULL;
}

void call_end(Call *call)
{
    context_release(&call->context);
}

/* A pool that is full is how an application learns that it needs another. */
VkResult call_recover(Call *call)
{
    VkResult result = call->failure;
    if (result == VK_SUCCESS)
        result = call->context.status == STATUS_NO_MEMORY ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_UNKNOWN;
    if (result != VK_ERROR_OUT_OF_POOL_MEMORY)
        report_error("%s: %s", call->name, call->context.message);
    while (call->made) {
        Object *object = call->made;
        call->made = object->made_before;
        object_destroy(object);
    }
    call->failure = VK_SUCCESS;
    return result;
}

VkResult call_abandon(Call *call)
{
    VkResult result = call_recover(call);
    call_end(call);
    return result;
}

void call_fail(Call *call, VkResult result, const char *format, ...)
{
    char message[sizeof(call->context.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    call->failure = result;
    fail(&call->context, STATUS_USAGE, "%s", message);
}

void report_error(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    blot_controls(message, strlen(message), '?');
    fprintf(stderr, "shoal: %s\n", message);
}

void *find_chained(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *structure = chain;
    while (structure && structure->sType != type)
        structure = structure->pNext;
    return (void *)structure;
}

Enumeration enumeration(uint32_t *count, void *items, size_t item_size)
{
    Enumeration result = {count, items ? *count : UINT32_MAX, items, item_size};
    *count = 0;
    return result;
}

void *enumeration_add(Enumeration *enumeration)
{
    if (*enumeration->count == enumeration->room) {
        enumeration->result = VK_INCOMPLETE;
        return NULL;
    }
    uint32_t index = (*enumeration->count)++;
    return enumeration->items ? enumeration->items + index * enumeration->item_size : NULL;
}
