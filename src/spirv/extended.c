/* The extended instruction sets that a module may import. */
#include "spirv/extended.h"
#include "spirv/checks.h"

static const InstructionSet debug_printf = {"NonSemantic.DebugPrintf", spv_debug_printf, .makes_code = true};

static const InstructionSet sets[] = {
    {"GLSL.std.450", spv_glsl, .makes_code = true},
    {"SPV_AMD_shader_trinary_minmax", spv_amd_trinary_minmax, .makes_code = true},
    {"SPV_AMD_shader_ballot", spv_amd_ballot, .makes_code = true, .crosses_lanes = true},
    {"SPV_AMD_gcn_shader", spv_amd_gcn, .makes_code = true},
    {"SPV_AMD_shader_explicit_vertex_parameter", spv_amd_vertex_parameter, .makes_code = true},
    /* Its revisions only add instructions and operands. */
    {"NonSemantic.Shader.DebugInfo.", spv_debug_info, .is_prefix = true},
    {"NonSemantic.", spv_ignore, .is_prefix = true},
    {"OpenCL.DebugInfo.100", spv_ignore},
    {"DebugInfo", spv_ignore},
};

void spv_import(Reader *r)
{
    Id *id = &r->ids[r->words[1]];
    const char *name = spv_string(r, 2, NULL);
    for (const InstructionSet *set = sets; set < sets + COUNT_OF(sets); set++) {
        if (strncmp(name, set->name, strlen(set->name) + !set->is_prefix) == 0) {
            id->kind = ID_INSTRUCTION_SET;
            bool prints = strcmp(name, debug_printf.name) == 0;
            r->shader->prints |= prints;
            id->set = prints && r->shader->options->instrumentation ? &debug_printf : set;
            return;
        }
    }
    spv_fail(r, STATUS_UNSUPPORTED, "the instruction set %s is not supported", name);
}

const InstructionSet *spv_instruction_set(Reader *r)
{
    spv_word(r, EXTENDED_OPERANDS - 1);
    return spv_of_kind(r, 3, ID_INSTRUCTION_SET)->set;
}

void spv_extended(Reader *r)
{
    const InstructionSet *set = spv_instruction_set(r);
    spv_require(r, r->control || !set->makes_code, "it cannot stand outside a function");
    set->handler(r);
}
