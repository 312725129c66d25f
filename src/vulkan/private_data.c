/* The values that an application attaches to objects. */
#include "vulkan/device.h"

/* A slot is known by a number, since a later slot may have its address. */
struct VkPrivateDataSlot_T {
    Object object;
    uint64_t number;
};

typedef struct PrivateValue {
    struct PrivateValue *next;
    uint64_t slot, value;
} PrivateValue;

VkResult shoal_CreatePrivateDataSlot(Call *call, VkDevice device, const VkPrivateDataSlotCreateInfo *info,
                                     VkPrivateDataSlot *made)
{
    static _Atomic uint64_t slots_made;
    *made = NEW_OBJECT(call, VkPrivateDataSlot, NULL);
    (*made)->number = ++slots_made;
    return VK_SUCCESS;
}

static PrivateValue *find_value(const Object *object, VkPrivateDataSlot slot)
{
    PrivateValue *value = object->private_values;
    while (value && value->slot != slot->number)
        value = value->next;
    return value;
}

typedef struct Setting {
    Call *call;
    Object *object;
    VkPrivateDataSlot slot;
    uint64_t value;
} Setting;

static void set_value(Context *context, void *data)
{
    const Setting *setting = data;
    PrivateValue *value = find_value(setting->object, setting->slot);
    if (!value) {
        value = object_allocate(setting->call, setting->object, sizeof(PrivateValue));
        *value = (PrivateValue){setting->object->private_values, setting->slot->number};
        setting->object->private_values = value;
    }
    value->value = setting->value;
}

VkResult shoal_SetPrivateData(Call *call, VkDevice device, VkObjectType type, uint64_t handle,
                              VkPrivateDataSlot slot, uint64_t value)
{
    pthread_mutex_lock(&device->lock);
    Status status =
        context_run(&call->context, set_value, &(Setting){call, (Object *)(uintptr_t)handle, slot, value});
    pthread_mutex_unlock(&device->lock);
    return status == STATUS_OK ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

void shoal_GetPrivateData(Call *call, VkDevice device, VkObjectType type, uint64_t handle,
                          VkPrivateDataSlot slot, uint64_t *out)
{
    pthread_mutex_lock(&device->lock);
    const PrivateValue *value = find_value((Object *)(uintptr_t)handle, slot);
    *out = value ? value->value : 0;
    pthread_mutex_unlock(&device->lock);
}
