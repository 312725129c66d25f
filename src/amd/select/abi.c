/* Where a wave finds its arguments: user SGPRs, system registers and push constants.
 *
 * The vulkan ABI is RADV's: short addresses of the sets, then the push constants that fit. Under hsa
 * everything is behind the kernel argument pointer. isa/launch.h gives the meaning of each argument. */
#include "amd/select/select.h"

enum { MAX_USER_SGPRS = 16 };

static void note_push(Needs *needs, const Instr *load)
{
    Value *offset = ir_src(load, 1);
    uint64_t first =
        ir_is_const(offset) ? (uint32_t)(ir_const_bits(offset) + load->imm.access.offset) / 4 : UINT32_MAX;
    if (first + dwords_of(load->dests) > MAX_INLINE_PUSH)
        needs->args |= 1 << AMD_ARG_PUSH_POINTER;
    else
        needs->push |= (uint64_t)amd_used_components(load->dests) << first;
}

static Needs find_needs(Selector *s)
{
    Needs needs = {0};
    IR_FOR_BLOCKS (block, s->old) {
        IR_FOR_INSTRS (instr, block) {
            if (instr->op == IR_DESCRIPTOR) {
                uint32_t set = s->shader->interface.resources.items[instr->imm.descriptor.resource].set;
                if (set >= MAX_SETS)
                    fail(s->shader->context, STATUS_LIMIT, "descriptor set %u: the last is %u", set,
                         MAX_SETS - 1);
                needs.sets |= 1u << set;
                amd_note_descriptor(s, instr);
            } else if (instr->op == IR_LOAD && instr->spaces == SPACE_PUSH) {
                note_push(&needs, instr);
            } else if (instr->op == IR_SYSTEM_VALUE) {
                needs.system[instr->imm.system.which] |= 1 << instr->imm.system.component;
            } else if (s->shader->interface.stage == STAGE_FRAGMENT) {
                amd_note_fragment_needs(s, &needs, instr);
            } else if (instr->op == IR_LOAD_INPUT) {
                needs.attributes[instr->imm.io.slot] |= 1 << instr->imm.io.component;
            }
        }
    }
    return needs;
}

typedef struct Arrival {
    AmdOperand *operand, reg;
} Arrival;

void amd_arrive(Selector *s, AmdOperand *operand, AmdClass cls, unsigned dwords)
{
    uint32_t *next = cls == CLASS_VGPR ? &s->state->launch_vgprs : &s->state->launch_sgprs;
    /* Dword by dword, since a user SGPR pair need not be aligned. */
    for (unsigned i = 0; i < dwords; i++, ++*next)
        if (operand)
            PUSH(s->scratch, s->arrivals, (Arrival){operand, register_operand(cls, *next, 1)});
}

static void add_arg(Selector *s, AmdArgKind kind, unsigned index, AmdOperand *operand)
{
    PUSH(&s->shader->context->arena, s->state->launch.args, (AmdArg){kind, s->state->launch_sgprs, index});
    amd_arrive(s, operand, CLASS_SGPR, amd_arg_sgprs(kind));
}

void amd_add_ring_table(Selector *s)
{
    add_arg(s, AMD_ARG_RING_TABLE, 0, &s->inputs.args[AMD_ARG_RING_TABLE]);
}

/* Whether there is scratch is not known until registers are allocated, so its arguments always come. */
void amd_add_user_sgprs(Selector *s, const Needs *needs)
{
    Inputs *inputs = &s->inputs;
    unsigned room = MAX_USER_SGPRS - 2;
    if (s->shader->interface.stage == STAGE_COMPUTE)
        add_arg(s, AMD_ARG_SCRATCH_BASE, 0, NULL);
    else if (!s->state->launch.ngg)
        amd_add_ring_table(s);
    for (unsigned kind = AMD_ARG_PUSH_POINTER; kind < AMD_ARG_KIND_COUNT; kind++)
        room -= needs->args >> kind & 1 ? amd_arg_sgprs(kind) : 0;
    bool has_pointer = needs->args >> AMD_ARG_PUSH_POINTER & 1;
    if (count_bits(needs->sets) + (needs->push && !has_pointer) > room) {
        add_arg(s, AMD_ARG_SET_TABLE, 0, &inputs->args[AMD_ARG_SET_TABLE]);
        room--;
    } else {
        for (uint32_t sets = needs->sets; sets; sets &= sets - 1, room--)
            add_arg(s, AMD_ARG_SET, lowest_bit(sets), &inputs->sets[lowest_bit(sets)]);
    }
    if (has_pointer || count_bits(needs->push) > room) {
        add_arg(s, AMD_ARG_PUSH_POINTER, 0, &inputs->args[AMD_ARG_PUSH_POINTER]);
        room -= !has_pointer;
    }
    for (uint64_t push = needs->push; push && room; push &= push - 1, room--)
        add_arg(s, AMD_ARG_PUSH_DWORD, lowest_bit(push), &inputs->push[lowest_bit(push)]);
    for (unsigned kind = AMD_ARG_GROUPS; kind < AMD_ARG_KIND_COUNT; kind++)
        if (needs->args >> kind & 1)
            add_arg(s, kind, 0, &inputs->args[kind]);
}

static void add_kernel_sgprs(Selector *s, const Needs *needs)
{
    bool has_flat_scratch = chip_has(s, AMD_SCRATCH_LOAD_DWORD);
    if (!has_flat_scratch)
        add_arg(s, AMD_ARG_SCRATCH_DESCRIPTOR, 0, NULL);
    add_arg(s, AMD_ARG_KERNARG_POINTER, 0, &s->inputs.args[AMD_ARG_KERNARG_POINTER]);
    if (has_flat_scratch && !s->chip->has_scratch_setup) {
        s->state->scratch_base_sgpr = s->state->launch_sgprs;
        add_arg(s, AMD_ARG_FLAT_SCRATCH_INIT, 0, NULL);
    }
    if (s->chip->wave32_needs_16_sgprs && s->shader->wave_size == 32)
        s->state->launch_sgprs = s->state->resources.user_sgprs =
            MAX_USER_SGPRS - count_bits(needs->system[SYSTEM_WORKGROUP_ID]) -
            needs->system[SYSTEM_WAVE_INDEX];
}

static void add_compute_inputs(Selector *s, Needs *needs)
{
    Inputs *inputs = &s->inputs;
    AmdResources *resources = &s->state->resources;
    if (needs->system[SYSTEM_WORKGROUP_COUNT])
        needs->args |= 1 << (s->chip->gen >= AMD_GFX10_3 ? AMD_ARG_GROUPS : AMD_ARG_GROUPS_POINTER);
    if (s->state->launch.abi == AMD_ABI_HSA)
        add_kernel_sgprs(s, needs);
    else
        amd_add_user_sgprs(s, needs);
    for (unsigned i = 0; i < 3; i++) {
        resources->workgroup_id[i] = needs->system[SYSTEM_WORKGROUP_ID] >> i & 1;
        amd_arrive(s, &inputs->workgroup_id[i], CLASS_SGPR, resources->workgroup_id[i]);
    }
    resources->workgroup_info = needs->system[SYSTEM_WAVE_INDEX];
    amd_arrive(s, &inputs->workgroup_info, CLASS_SGPR, resources->workgroup_info);
    resources->local_ids = highest_bit(needs->system[SYSTEM_LOCAL_ID] | 1) + 1;
    for (unsigned i = 0; i < (s->chip->has_packed_ids ? 1 : resources->local_ids); i++)
        amd_arrive(s, &inputs->local_id[i], CLASS_VGPR, 1);
}

static void build_input(Selector *s)
{
    const Arrival *arrivals = s->arrivals.items;
    Instr *input = amd_insert(&s->e, IR_INPUT, s->arrivals.count, NULL, 0);
    for (unsigned i = 0; i < input->dest_count; i++) {
        amd_place_dest(&input->dests[i], arrivals[i].reg);
        input->dests[i].flags = VALUE_FIXED;
    }
    for (unsigned i = 0, count; i < input->dest_count; i += count) {
        AmdOperand parts[4], *operand = arrivals[i].operand;
        for (count = 0; i + count < input->dest_count && arrivals[i + count].operand == operand; count++)
            parts[count] = value_operand(&input->dests[i + count]);
        *operand = amd_collect(s, parts, count);
    }
}

void amd_begin_shader(Selector *s)
{
    enum { NGG_SCRATCH_OFFSET_SGPR = 5 };
    Needs needs = find_needs(s);
    AmdState *state = s->state;
    Stage stage = s->shader->interface.stage;
    needs.args |= needs.system[SYSTEM_VIEW_INDEX] << AMD_ARG_VIEW_INDEX;
    (stage == STAGE_COMPUTE  ? add_compute_inputs
     : stage == STAGE_VERTEX ? amd_add_vertex_inputs
                             : amd_add_fragment_inputs)(s, &needs);
    state->scratch_offset_sgpr = state->launch.ngg ? NGG_SCRATCH_OFFSET_SGPR : state->launch_sgprs++;
    build_input(s);
    if (s->chip->lds_needs_m0 && s->shader->interface.shared_bytes)
        amd_place_dest(BUILD(&s->e, AMD_S_MOV_B32, imm32(UINT32_MAX))->dests,
                       register_operand(CLASS_SPECIAL, AMD_M0, 1));
    s->prologue_end = amd_insert(&s->e, IR_COPY, 0, NULL, 0);
    amd_hoist_descriptors(s);
    if (stage == STAGE_VERTEX)
        amd_begin_vertex(s, &needs);
    else if (stage == STAGE_FRAGMENT)
        amd_begin_fragment(s, &needs);
}

/* The move is explicit because the argument's own register seldom has a free neighbour. */
AmdOperand amd_long_address(Selector *s, AmdOperand address)
{
    if (address.kind == SRC_VALUE && address.value->def->op == IR_INPUT)
        address = EMIT(&s->e, AMD_S_MOV_B32, address);
    return amd_collect(s, OPERANDS(address, imm32(s->chip->address_high)));
}

AmdOperand amd_raw_buffer(Selector *s, AmdOperand address, AmdOperand bytes)
{
    AmdOperand high = amd_extract(s, amd_dword(s, address, 1), 0, 16, false);
    return amd_collect(
        s, OPERANDS(amd_dword(s, address, 0), high, bytes, imm32(amd_raw_buffer_word(s->chip->gen))));
}

AmdOperand amd_push_dword(Selector *s, unsigned index)
{
    return index < MAX_INLINE_PUSH ? s->inputs.push[index] : undef_operand(1);
}

AmdOperand amd_push_address(Selector *s, uint32_t *offset)
{
    *offset = s->state->kernargs.push_offset;
    if (s->state->launch.abi == AMD_ABI_HSA)
        return s->inputs.args[AMD_ARG_KERNARG_POINTER];
    if (s->push_address.kind == SRC_UNDEF && s->inputs.args[AMD_ARG_PUSH_POINTER].kind != SRC_UNDEF) {
        Emitter was = amd_enter_prologue(s);
        s->push_address = amd_long_address(s, s->inputs.args[AMD_ARG_PUSH_POINTER]);
        s->e = was;
    }
    return s->push_address;
}

static AmdOperand workgroup_count(Selector *s, unsigned component)
{
    const AmdOperand *args = s->inputs.args;
    if (args[AMD_ARG_GROUPS].kind != SRC_UNDEF)
        return amd_dword(s, args[AMD_ARG_GROUPS], component);
    bool is_hsa = s->state->launch.abi == AMD_ABI_HSA;
    return amd_scalar_load(s, args[is_hsa ? AMD_ARG_KERNARG_POINTER : AMD_ARG_GROUPS_POINTER], imm32(0),
                           s->state->kernargs.groups_offset + 4 * component, 1);
}

static AmdOperand system_value(Selector *s, const Instr *instr)
{
    const Inputs *inputs = &s->inputs;
    const uint32_t *size = s->shader->interface.workgroup_size;
    unsigned component = instr->imm.system.component;
    switch (instr->imm.system.which) {
    case SYSTEM_LOCAL_ID:
        if (!s->chip->has_packed_ids || (!component && size[1] * size[2] == 1))
            return inputs->local_id[component];
        return amd_extract(s, inputs->local_id[0], 10 * component, 10, false);
    case SYSTEM_WORKGROUP_ID:
        return inputs->workgroup_id[component];
    case SYSTEM_WORKGROUP_COUNT:
        return workgroup_count(s, component);
    case SYSTEM_LANE:
        return amd_lane_index(s, mask_constant(s, true));
    case SYSTEM_WAVE_INDEX:
        return s->chip->gen >= AMD_GFX10_3 ? amd_extract(s, inputs->workgroup_info, 20, 5, false)
                                           : amd_extract(s, inputs->workgroup_info, 6, 6, false);
    case SYSTEM_WAVE_SIZE:
        return imm32(s->shader->wave_size);
    case SYSTEM_VERTEX_INDEX:
        return inputs->vertex_id;
    case SYSTEM_INSTANCE_INDEX:
        return inputs->instance_id;
    case SYSTEM_BASE_VERTEX:
    case SYSTEM_BASE_INSTANCE:
    case SYSTEM_DRAW_INDEX:
    case SYSTEM_VIEW_INDEX:
        return inputs->args[AMD_ARG_BASE_VERTEX + instr->imm.system.which - SYSTEM_BASE_VERTEX];
    default:
        return amd_fragment_value(s, instr);
    }
}

void amd_select_system_value(Selector *s, Instr *instr)
{
    amd_define(s, instr, system_value(s, instr));
}
