/* The flags of every command that compiles a shader, and what they mean. */
#include "cli/front_end.h"

const Flag compile_flags[] = {
    {"target", 't', "TARGET", "the chip (default gfx1030); shoal targets lists them"},
    {"entry", 'e', "NAME", "the entry point, if the module has several"},
    {"stage", 0, "compute|vertex|fragment", "the stage, if the name or the module leaves it open"},
    {"spec", 0, "ID=VALUE", "a specialization constant: integer, float, true, false or 0x bits"},
    {"wave", 0, "32|64|128", "the subgroup size"},
    {"abi", 0, "vulkan|hsa", "how resources reach the shader (default vulkan)"},
    {"optimize", 'O', "0|1", "-O0 turns optimization off"},
    {"robust", 0, NULL, "check the bounds of buffer accesses"},
    {"exact", 0, NULL, "make no rewrite that changes a float result"},
    {"validate", 0, NULL, "check the IR after every pass, and the register allocation"},
    {"debug-lines", 'g', NULL, "keep source lines; the code stays the same"},
    {"max-regs", 0, "N", "use at most N 32-bit registers a lane"},
    {"max-scalar-regs", 0, "N", "use at most N scalar registers"},
    {"vertex-format", 0, "LOCATION=FORMAT", "the format of an attribute, such as 0=R8G8B8A8_UNORM"},
    {"color-format", 0, "LOCATION=FORMAT", "the format of a colour attachment"},
    {"binding", 0, "SET:BINDING=OFFSET", "the byte offset of a descriptor within its set"},
    {"include", 'I', "FOLDER", "where #include looks, after the including file's folder"},
    {"define", 'D', "NAME[=VALUE]", "a preprocessor macro"},
    {"language", 'x', "glsl|hlsl|spvasm", "the source language, if the name leaves it open"},
    {"target-env", 0, "ENV", "the SPIR-V that source becomes: spv1.0 to spv1.6 (the default)"},
    {0},
};

static Strings all_values(Context *context, const Arguments *arguments, const char *flag)
{
    Strings values = {0};
    uint32_t at = 0;
    for (const char *value; (value = argument_next(arguments, flag, &at));)
        PUSH(&context->arena, values, value);
    return values;
}

SourceOptions source_options(Context *context, const Arguments *arguments)
{
    static const char *const stages[] = {"compute", "vertex", "fragment", "comp", "vert", "frag", NULL};
    static const char *const languages[] = {"glsl", "hlsl", "spvasm", NULL};
    return (SourceOptions){
        .has_language = argument(arguments, "language"),
        .has_stage = argument(arguments, "stage"),
        .language = (Language)argument_choice(context, arguments, "language", languages, 0),
        .stage = (Stage)(argument_choice(context, arguments, "stage", stages, 0) % 3),
        .entry = argument(arguments, "entry"),
        .target_env = argument(arguments, "target-env"),
        .debug_lines = argument(arguments, "debug-lines"),
        .include_folders = all_values(context, arguments, "include"),
        .defines = all_values(context, arguments, "define"),
    };
}
