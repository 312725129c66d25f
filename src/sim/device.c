/* Launching: the step limits, faults, and the lifetime of what an executor allocates. */
#include "sim/device.h"

#include "sim/widen.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_STEP_LIMIT = 20000000, DEFAULT_LAUNCH_LIMIT = 2000000000 };

#define LAUNCH_BYTE_LIMIT ((size_t)1 << 31)

typedef struct Dispatch {
    Device *device;
    const Program *program;
    const Launch *launch;
} Dispatch;

void device_init(Device *device, Context *context)
{
    *device = (Device){.context = context,
                       .memory.context = context,
                       .step_limit = DEFAULT_STEP_LIMIT,
                       .launch_limit = DEFAULT_LAUNCH_LIMIT};
}

static uint64_t steps_for_launch(const Device *device)
{
    return MAX(device->launch_limit, device->step_limit);
}

static _Noreturn void launch_too_long(Device *device)
{
    device_fault(device, FAULT_STEPS,
                 "the whole dispatch or draw does not end within the step limit of %" PRIu64
                 " (see --max-steps)",
                 steps_for_launch(device));
}

void device_spend(Device *device, uint64_t steps)
{
    steps += device->statistics.instructions - device->steps_charged;
    if (steps > device->steps_left)
        launch_too_long(device);
    device->steps_left -= steps;
    device->steps_charged = device->statistics.instructions;
}

void device_foresee(Device *device, double steps)
{
    if (steps > (double)device->steps_left)
        launch_too_long(device);
}

void device_reset_steps(Device *device)
{
    device_spend(device, 0);
    uint64_t done = device->statistics.instructions;
    device->last_step = done + MIN(device->step_limit, UINT64_MAX - done);
}

void device_launch(Device *device, void (*body)(Context *context, void *data), void *data)
{
    Context *context = device->context;
    ArenaMark mark = arena_mark(&context->scratch);
    size_t byte_limit = context->byte_limit;
    device->steps_left = steps_for_launch(device);
    device->steps_charged = device->statistics.instructions;
    device_reset_steps(device);
    device->fault = FAULT_NONE;
    device->memory.transient = true;
    context->byte_limit = byte_limit ? byte_limit : context->bytes_held + LAUNCH_BYTE_LIMIT;
    Status status = context_run(context, body, data);
    context->byte_limit = byte_limit;
    memory_drop_transient(&device->memory);
    arena_rewind(&context->scratch, mark);
    if (status != STATUS_OK)
        fail(context, status, "%s", context->message);
}

static void run_workgroups(Context *context, void *data)
{
    const Dispatch *dispatch = data;
    const Program *program = dispatch->program;
    const uint32_t *groups = dispatch->launch->groups;
    if (program->interface->stage != STAGE_COMPUTE)
        fail(context, STATUS_INVALID, "only a compute shader can be dispatched");
    if (!groups[0] || !groups[1] || !groups[2])
        return;
    device_foresee(dispatch->device, (double)groups[0] * groups[1] * groups[2]);
    Launch launch = widen_images(dispatch->device, dispatch->launch);
    void *state = program->executor->begin(dispatch->device, program, &launch);
    if (program->executor->run_all_workgroups)
        program->executor->run_all_workgroups(state);
    uint32_t id[3];
    for (id[2] = 0; id[2] < groups[2] && !program->executor->run_all_workgroups; id[2]++)
        for (id[1] = 0; id[1] < groups[1]; id[1]++)
            for (id[0] = 0; id[0] < groups[0]; id[0]++) {
                device_reset_steps(dispatch->device);
                program->executor->run_workgroup(state, id);
            }
    narrow_images(dispatch->device, dispatch->launch, &launch);
}

void device_dispatch(Device *device, const Program *program, const Launch *launch)
{
    device_launch(device, run_workgroups, &(Dispatch){device, program, launch});
}

void device_fault(Device *device, Fault fault, const char *format, ...)
{
    char message[sizeof(device->context->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    device->fault = fault;
    fail(device->context, fault == FAULT_CODE ? STATUS_INTERNAL : STATUS_INVALID, "%s", message);
}

void device_out_of_steps(Device *device)
{
    device_fault(device, FAULT_STEPS,
                 "the shader did not end within the step limit of %" PRIu64 " instructions (see --max-steps)",
                 device->step_limit);
}

uint8_t *device_bytes(Device *device, uint64_t address, uint64_t size)
{
    uint8_t *bytes = memory_find(&device->memory, address, size);
    if (bytes)
        return bytes;
    const Region *region = memory_region(&device->memory, address);
    device_fault(device, FAULT_BOUNDS,
                 "an access of %" PRIu64 " bytes at address 0x%" PRIx64 " is outside %s", size, address,
                 region ? region->name : "every buffer");
}

const Descriptor *launch_descriptor(const Launch *launch, uint32_t set, uint32_t binding, uint32_t element)
{
    for (uint32_t i = 0; i < launch->descriptor_count; i++) {
        const Descriptor *descriptor = &launch->descriptors[i];
        if (descriptor->set == set && descriptor->binding == binding && descriptor->element == element)
            return descriptor;
    }
    return NULL;
}

uint32_t launch_array_length(const Launch *launch, const Resource *resource)
{
    if (resource->count)
        return resource->count;
    uint32_t length = 1;
    for (const Descriptor *bound = launch->descriptors;
         bound < launch->descriptors + launch->descriptor_count; bound++) {
        if (bound->set == resource->set && bound->binding == resource->binding)
            length = MAX(length, bound->element + 1);
    }
    return length;
}

bool descriptor_serves(const Interface *interface, const Descriptor *bound, const Resource *resource)
{
    ResourceKind kind = bound->kind, wanted = resource->kind;
    if (kind == RESOURCE_COMBINED_IMAGE_SAMPLER && is_part_of_combined(wanted))
        return true;
    if (is_mutable(interface, resource))
        return kind == wanted || (wanted == RESOURCE_COMBINED_IMAGE_SAMPLER && is_part_of_combined(kind));
    /* Either kind of buffer is a range of memory and no more. */
    return kind == wanted || MAX(kind, wanted) <= RESOURCE_STORAGE_BUFFER ||
           (resource->count != 1 && wanted == RESOURCE_COMBINED_IMAGE_SAMPLER && is_part_of_combined(kind));
}

const Descriptor *launch_next_element(const Launch *launch, const Interface *interface,
                                      const Resource *resource, const Descriptor *previous)
{
    for (size_t i = previous ? (size_t)(previous - launch->descriptors) + 1 : 0; i < launch->descriptor_count;
         i++) {
        const Descriptor *bound = &launch->descriptors[i];
        if (bound->set == resource->set && bound->binding == resource->binding &&
            (!resource->count || bound->element < resource->count) &&
            descriptor_serves(interface, bound, resource))
            return bound;
    }
    return NULL;
}
