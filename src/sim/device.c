/* Launching: the step limits, faults, and the lifetime of what an executor allocates. */
#include "sim/device.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_STEP_LIMIT = 20000000, DEFAULT_LAUNCH_LIMIT = 2000000000 };

#define LAUNCH_BYTE_LIMIT ((size_t)1 << 31)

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

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a + MIN(b, UINT64_MAX - a);
}

static uint64_t steps_taken(const Device *device)
{
    return saturating_sum(device->statistics.instructions, device->other_steps);
}

void device_spend(Device *device, uint64_t steps)
{
    device->other_steps = saturating_sum(device->other_steps, steps);
    if (steps_taken(device) > device->launch_end)
        launch_too_long(device);
}

void device_foresee(Device *device, double steps)
{
    if (steps + (double)steps_taken(device) > (double)device->launch_end)
        launch_too_long(device);
}

void device_limit_steps(Device *device, uint64_t steps)
{
    uint64_t left = device->step_limit - MIN(steps, device->step_limit);
    device->last_step = saturating_sum(device->statistics.instructions, left);
}

void device_launch(Device *device, void (*body)(Context *context, void *data), void *data)
{
    Context *context = device->context;
    ArenaMark mark = arena_mark(&context->scratch);
    size_t byte_limit = context->byte_limit;
    device->other_steps = 0;
    device->launch_end = saturating_sum(device->statistics.instructions, steps_for_launch(device));
    device_limit_steps(device, 0);
    device->fault = FAULT_NONE;
    device->fault_address = 0;
    device->memory.transient = true;
    context->byte_limit = byte_limit ? byte_limit : context->bytes_held + LAUNCH_BYTE_LIMIT;
    Status status = context_run(context, body, data);
    context->byte_limit = byte_limit;
    memory_end_launch(&device->memory);
    arena_rewind(&context->scratch, mark);
    if (status != STATUS_OK)
        fail(context, status, "%s", context->message);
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

void device_outside_memory(Device *device, uint64_t address, uint64_t size)
{
    const Region *region = memory_region(&device->memory, address);
    device_fault(device, FAULT_BOUNDS,
                 "an access of %" PRIu64 " bytes at address 0x%" PRIx64 " is outside %s", size, address,
                 region ? region->name : "every buffer");
}

uint8_t *device_bytes(Device *device, uint64_t address, uint64_t size)
{
    uint8_t *bytes = memory_find(&device->memory, address, size);
    if (!bytes)
        device_outside_memory(device, address, size);
    return bytes;
}
