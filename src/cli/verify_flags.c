/* Holding the flags of shoal verify against its target, its object and the shader. */
#include "cli/verify_flags.h"

#include "cli/input_flags.h"
#include "host/files.h"
#include "runtime/runtime.h"
#include "support/formats.h"

/* The ELF header's EI_OSABI, and its value ELFOSABI_AMDGPU_HSA. */
enum { OS_ABI_OFFSET = 7, OS_ABI_HSA = 64 };

static void require_agreement(Context *context, bool agrees, const char *flag)
{
    if (!agrees)
        fail(context, STATUS_USAGE, "the object was not compiled with this --%s", flag);
}

static void adopt_formats(Context *context, const Varying *varyings, uint32_t count, uint32_t *formats,
                          size_t locations, const char *flag)
{
    for (const Varying *varying = varyings; count && varying < varyings + count; varying++) {
        if (!format_from_id(varying->format) || varying->location >= locations)
            continue;
        uint32_t *format = &formats[varying->location];
        require_agreement(context, !*format || *format == varying->format, flag);
        *format = varying->format;
    }
}

static void check_layout(Context *context, const Interface *interface, const Options *options)
{
    for (uint32_t i = 0; i < options->layout_count; i++) {
        const BindingOffset *placed = &options->layout[i];
        for (uint32_t j = 0; j < interface->resources.count; j++) {
            const Resource *resource = &interface->resources.items[j];
            if (resource->set == placed->set && resource->binding == placed->binding)
                require_agreement(context, resource->offset == placed->offset, "binding");
        }
    }
}

static void choose_object(Context *context, const Arguments *arguments, CodeChoice *choice)
{
    refuse_flags(context, arguments, "optimize max-regs max-scalar-regs",
                 "has no effect with --object, which is compiled already");
    Buffer bytes = read_file(context, argument(arguments, "object"));
    choice->object = program_from_object(context, (const uint8_t *)bytes.data, bytes.size);
    const Target *target = view_object(context, bytes.data, bytes.size).target;
    PUSH(&context->arena, choice->targets, target);

    Options *options = &choice->options;
    const Interface *interface = choice->object->interface;
    Abi abi = bytes.data[OS_ABI_OFFSET] == OS_ABI_HSA ? ABI_HSA : ABI_VULKAN;
    if (argument(arguments, "target") && running_target(context, arguments) != target)
        fail(context, STATUS_USAGE, "the object is for %s, not %s", target->name,
             argument(arguments, "target"));
    require_agreement(context, !options->wave_size || options->wave_size == choice->object->wave_size,
                      "wave");
    require_agreement(context, !argument(arguments, "abi") || options->abi == abi, "abi");
    check_layout(context, interface, options);
    adopt_formats(context, interface->inputs.items, interface->inputs.count, options->vertex_formats,
                  COUNT_OF(options->vertex_formats), "vertex-format");
    adopt_formats(context, interface->outputs.items, interface->outputs.count, options->color_formats,
                  COUNT_OF(options->color_formats), "color-format");
}

CodeChoice choose_code(Context *context, const Arguments *arguments)
{
    CodeChoice choice = {.options = compile_options(context, arguments)};
    if (argument(arguments, "object")) {
        choose_object(context, arguments, &choice);
    } else if (runs_in_interpreter(arguments)) {
        refuse_flags(context, arguments, "abi binding max-regs max-scalar-regs",
                     "has no effect with -t ir, which is no chip");
        PUSH(&context->arena, choice.targets, NULL);
    } else {
        choice.targets = chosen_targets(context, arguments);
    }
    return choice;
}
