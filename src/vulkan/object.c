/* Objects, and the memory that they own. */
#include "vulkan/object.h"

#include <stdlib.h>

typedef union OwnedBlock {
    union OwnedBlock *older;
    max_align_t alignment;
} OwnedBlock;

static void *allocate(Call *call, const VkAllocationCallbacks *allocator, size_t size)
{
    bool is_custom = allocator && allocator->pfnAllocation;
    void *block = is_custom ? allocator->pfnAllocation(allocator->pUserData, size, _Alignof(max_align_t),
                                                       VK_SYSTEM_ALLOCATION_SCOPE_OBJECT)
                            : calloc(1, size);
    if (!block)
        fail(&call->context, STATUS_NO_MEMORY, "out of memory");
    return is_custom ? memset(block, 0, size) : block;
}

static void deallocate(const VkAllocationCallbacks *allocator, void *block)
{
    if (allocator->pfnFree)
        allocator->pfnFree(allocator->pUserData, block);
    else
        free(block);
}

void *object_new(Call *call, size_t size, void (*release)(void *self))
{
    Object *object = allocate(call, call->allocator, size);
    set_loader_magic_value(object);
    if (call->allocator)
        object->allocator = *call->allocator;
    object->release = release;
    object->made_before = call->made;
    call->made = object;
    return object;
}

void *object_allocate(Call *call, void *object, size_t size)
{
    Object *owner = object;
    OwnedBlock *block = allocate(call, &owner->allocator, sizeof(OwnedBlock) + MIN(size, SIZE_MAX / 2));
    block->older = owner->blocks;
    owner->blocks = block;
    return block + 1;
}

void *object_copy(Call *call, void *object, const void *bytes, size_t size)
{
    return bytes ? memcpy(object_allocate(call, object, size), bytes, size) : NULL;
}

void object_adopt(void *parent, void *child)
{
    Object *object = child;
    object->link = &((Object *)parent)->children;
    object->next_sibling = *object->link;
    if (object->next_sibling)
        object->next_sibling->link = &object->next_sibling;
    *object->link = object;
}

void object_destroy_children(void *object)
{
    while (((Object *)object)->children)
        object_destroy(((Object *)object)->children);
}

void object_destroy(void *object)
{
    Object *self = object;
    if (!self)
        return;
    object_destroy_children(self);
    if (self->release)
        self->release(self);
    if (self->link)
        *self->link = self->next_sibling;
    if (self->next_sibling)
        self->next_sibling->link = self->link;
    for (OwnedBlock *block = self->blocks, *older; block; block = older) {
        older = block->older;
        deallocate(&self->allocator, block);
    }
    deallocate(&self->allocator, self);
}
