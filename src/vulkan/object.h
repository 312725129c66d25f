/* Calls and objects.
 *
 * Each entry point runs as a Call, whose context has arenas that last as long as it does. A fail() in that
 * context prints its message, destroys the objects that the call has made, and returns an error to the
 * application. So no lock may be held where anything can fail.
 *
 * A handle VkFoo is a pointer to `struct VkFoo_T`, which starts with an Object. */
#ifndef SHOAL_VULKAN_OBJECT_H
#define SHOAL_VULKAN_OBJECT_H

#include "support/context.h"
#include "vulkan/api.h"

#include <vulkan/vk_icd.h>

typedef struct Object {
    VK_LOADER_DATA loader;
    void (*release)(void *self); /* may be NULL; it may meet an object that is half made */
    VkAllocationCallbacks allocator;
    union OwnedBlock *blocks;
    struct Object *children, *next_sibling, **link; /* `link` is what points to it in its parent's list */
    struct Object *made_before;                     /* by the same call */
    struct PrivateValue *private_values;
} Object;

typedef struct Call {
    Context context;
    jmp_buf escape;
    const char *name;
    const VkAllocationCallbacks *allocator;
    VkResult failure; /* VK_SUCCESS if the context's status is to say */
    Object *made;
} Call;

/* call.c */

void call_begin(Call *call, const char *name, const VkAllocationCallbacks *allocator);
void call_end(Call *call);
/* After a failure. Both destroy what was made; the first ends the call, and the second lets it go on. */
VkResult call_abandon(Call *call);
VkResult call_recover(Call *call);
_Noreturn void call_fail(Call *call, VkResult result, const char *format, ...) PRINTF_LIKE(3, 4);
/* One line on standard error. */
void report_error(const char *format, ...) PRINTF_LIKE(1, 2);

/* NULL if the chain has none of that type. */
void *find_chained(const void *chain, VkStructureType type);
#define FIND_CHAINED(structure, TYPE) find_chained((structure)->pNext, VK_STRUCTURE_TYPE_##TYPE)

/* The answer to a query that is made once for a count, and again for a list. */
typedef struct Enumeration {
    uint32_t *count, room;
    char *items;
    size_t item_size;
    VkResult result;
} Enumeration;

Enumeration enumeration(uint32_t *count, void *items, size_t item_size);
/* The next item to fill in, or NULL if the application does not want it. */
void *enumeration_add(Enumeration *enumeration);

/* object.c */

/* Zeroed. */
void *object_new(Call *call, size_t size, void (*release)(void *self));
#define NEW_OBJECT(call, Handle, release) ((Handle)object_new(call, sizeof(struct Handle##_T), release))
/* Zeroed memory that is freed with the object. */
void *object_allocate(Call *call, void *object, size_t size);
/* The same, with a copy of `bytes`; NULL if that is. */
void *object_copy(Call *call, void *object, const void *bytes, size_t size);
/* The child is destroyed with the parent, if not before. */
void object_adopt(void *parent, void *child);
void object_destroy_children(void *object);
/* Takes NULL. */
void object_destroy(void *object);

#endif
