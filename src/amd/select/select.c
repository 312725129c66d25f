/* The walk of instruction selection, and the machine operands that generic values become. */
#include "amd/select/select.h"
#include "opt/known_bits.h"

void amd_refuse(Selector *s, const Instr *instr)
{
    fail(s->shader->context, STATUS_UNSUPPORTED, "%s has no %u-bit `%s`", s->chip->name,
         instr->dest_count ? instr->dests->type.bits : 32, ir_generic_ops[instr->op].name);
}

/* An undefined value is zero to an instruction; phis and vectors look at `values` and keep it undefined. */
AmdOperand amd_get(Selector *s, Value *value)
{
    if (value->type.bits == 1)
        return amd_get_mask(s, value, false);
    AmdOperand operand = s->values[value->id];
    if (operand.kind != SRC_UNDEF)
        return operand;
    unsigned dwords = dwords_of(value);
    return dwords <= 2 ? constant_operand(0, dwords) : amd_collect_in(s, CLASS_VGPR, &operand, 1);
}

AmdOperand amd_get_scalar(Selector *s, Value *value)
{
    return amd_to_scalar(s, amd_get(s, value));
}

AmdOperand amd_get_float(Selector *s, Value *value)
{
    bool negate = false, absolute = false;
    for (unsigned left = MAX_NEGATIONS; left && (value->def->op == IR_FNEG || value->def->op == IR_FABS);
         left--, value = ir_src(value->def, 0)) {
        negate ^= value->def->op == IR_FNEG && !absolute;
        absolute |= value->def->op == IR_FABS;
    }
    AmdOperand operand = amd_get(s, value);
    if (operand.kind != SRC_CONSTANT)
        return with_mods(operand, (negate ? MOD_NEG : 0) | (absolute ? MOD_ABS : 0));
    uint64_t sign = UINT64_C(1) << (value->type.bits - 1);
    operand.constant = (operand.constant & ~(absolute ? sign : 0)) ^ (negate ? sign : 0);
    return operand;
}

void amd_define(Selector *s, const Instr *instr, AmdOperand result)
{
    s->values[instr->dests->id] = result;
}

AmdOperand amd_to_scalar(Selector *s, AmdOperand operand)
{
    if (!is_vgpr(operand))
        return operand;
    AmdOperand parts[IR_MAX_COMPONENTS];
    unsigned count = operand.units / DWORD_UNITS;
    for (unsigned i = 0; i < count; i++) {
        parts[i] = amd_dword(s, operand, i);
        if (is_vgpr(parts[i]))
            parts[i] = EMIT(&s->e, AMD_V_READFIRSTLANE_B32, parts[i]);
    }
    return amd_collect(s, parts, count);
}

AmdOperand amd_to_vgpr(Selector *s, AmdOperand operand)
{
    return is_vgpr(operand) ? operand : amd_copy(&s->e, CLASS_VGPR, operand);
}

static bool is_head(const Instr *instr)
{
    return instr && (instr->op == IR_PHI || instr->flags & INSTR_HEAD);
}

static Instr *last_head(Selector *s, Instr *head)
{
    while (s->heads.count <= head->block->index)
        PUSH(s->scratch, s->heads, NULL);
    Instr **last = &s->heads.items[head->block->index];
    for (*last = *last ? *last : head; is_head((*last)->next);)
        *last = (*last)->next;
    return *last;
}

/* A vector is split once, where it is defined; its `link` leads to the first piece. */
AmdOperand amd_dword(Selector *s, AmdOperand vector, unsigned index)
{
    while (vector.kind == SRC_VALUE && vector.value->def->op == IR_COLLECT) {
        const Src *part = vector.value->def->srcs;
        for (; index >= part->units / DWORD_UNITS; part++)
            index -= part->units / DWORD_UNITS;
        vector = amd_operand(part);
    }
    if (vector.kind == SRC_UNDEF)
        return imm32(0);
    if (vector.kind == SRC_CONSTANT)
        return imm32(vector.constant >> 32 * index);
    if (vector.kind == SRC_REGISTER)
        return register_operand(vector.cls, vector.constant / DWORD_UNITS + index, 1);
    Value *value = vector.value;
    if (vector.units == DWORD_UNITS)
        return vector;
    Value *dwords = value_map_get(&s->splits, value);
    if (!dwords) {
        Instr *def = value->def;
        Emitter e = amd_emitter(s->shader, ir_after(is_head(def) ? last_head(s, def) : def));
        Instr *split = amd_insert(&e, IR_SPLIT, vector.units / DWORD_UNITS, &vector, 1);
        IR_FOR_DESTS (dest, split)
            amd_set_dest(dest, vector.cls, 1);
        dwords = value_map_set(s->scratch, &s->splits, value, split->dests);
    }
    return value_operand(&dwords[index]);
}

/* The vector that these are all the pieces of, in order, or NULL. */
static Value *rejoined(const AmdOperand *parts, unsigned count)
{
    const Instr *split = parts[0].kind == SRC_VALUE ? parts[0].value->def : NULL;
    if (!split || split->op != IR_SPLIT || split->dest_count != count)
        return NULL;
    for (unsigned i = 0; i < count; i++)
        if (parts[i].kind != SRC_VALUE || parts[i].value != &split->dests[i])
            return NULL;
    return ir_src(split, 0);
}

AmdOperand amd_collect_in(Selector *s, AmdClass cls, const AmdOperand *parts, unsigned count)
{
    Value *whole = count == 1 && parts->kind == SRC_VALUE ? parts->value : rejoined(parts, count);
    if (whole && whole->cls == cls)
        return value_operand(whole);
    unsigned units = 0;
    for (unsigned i = 0; i < count; i++)
        units += parts[i].units;
    Instr *collect = amd_insert(&s->e, IR_COLLECT, 1, parts, count);
    amd_set_dest(collect->dests, cls, units / DWORD_UNITS);
    return result_of(collect);
}

AmdOperand amd_collect(Selector *s, const AmdOperand *parts, unsigned count)
{
    if (count == 1)
        return parts[0];
    if (count == 2 && parts[0].kind == SRC_CONSTANT && parts[1].kind == SRC_CONSTANT &&
        parts[0].units + parts[1].units == 2 * DWORD_UNITS)
        return constant_operand(parts[0].constant | parts[1].constant << 32, 2);
    AmdClass cls = CLASS_SGPR;
    for (unsigned i = 0; i < count; i++)
        cls = is_vgpr(parts[i]) ? CLASS_VGPR : cls;
    return amd_collect_in(s, cls, parts, count);
}

AmdOperand amd_slice(Selector *s, AmdOperand vector, unsigned first, unsigned dwords)
{
    if (vector.units == dwords * DWORD_UNITS)
        return vector;
    AmdOperand parts[IR_MAX_COMPONENTS];
    for (unsigned i = 0; i < dwords; i++)
        parts[i] = amd_dword(s, vector, first + i);
    return amd_collect(s, parts, dwords);
}

Remembered *amd_recall(Selector *s, AmdOp what, AmdOperand from, uint32_t constant)
{
    Remembered *known = &s->remembered[(from.value->id + constant / 1024) % REMEMBERED];
    if (known->epoch != s->epoch || known->from != from.value || known->what != what ||
        known->constant != constant)
        *known = (Remembered){from.value, what, constant, s->epoch, undef_operand(0)};
    return known;
}

Emitter amd_enter_prologue(Selector *s)
{
    Emitter was = s->e;
    s->e.cursor = ir_before(s->prologue_end);
    s->e.flags = 0;
    return was;
}

static void select_collect(Selector *s, Instr *instr)
{
    AmdOperand parts[IR_MAX_COMPONENTS];
    unsigned count = 0, step = instr->dests->type.bits == 16 ? 2 : 1;
    for (unsigned i = 0; i < instr->src_count; i += step) {
        Value *part = ir_src(instr, i);
        if (step == 2 && i + 1 < instr->src_count && !ir_is_undef(ir_src(instr, i + 1)))
            parts[count++] = amd_pack_halves(s, amd_get(s, part), get_src(s, instr, i + 1));
        else
            parts[count++] = s->values[part->id];
    }
    amd_define(s, instr, amd_collect(s, parts, count));
}

/* Integer arithmetic on a uniform value is better done by the scalar unit, and so is all that follows. */
static bool feeds_integers(const Value *value)
{
    IR_FOR_USES (use, value) {
        const Instr *user = use->user;
        if (ir_op_is(user->op, OP_INTEGER) || user->op == IR_DESCRIPTOR ||
            (user->op == IR_LOAD && amd_loads_scalar(user)))
            return true;
    }
    return false;
}

static void settle_file(Selector *s, Value *value)
{
    AmdOperand *operand = &s->values[value->id];
    if (!is_divergent(value) && is_vgpr(*operand) && value->type.count == 1 && feeds_integers(value))
        *operand = amd_to_scalar(s, *operand);
}

/* RDNA issues each half of a wave64's load apart, and another wave may store between them. What is taken to
 * be uniform must then come from one lane. */
static bool may_tear(const Selector *s, const Instr *load)
{
    if (!s->chip->has_wave32 || s->shader->wave_size == 32 || is_divergent(load->dests) ||
        facts_is_unchanging(load))
        return false;
    return load->spaces != SPACE_SHARED || amd_workgroup_lanes(s->shader) > s->shader->wave_size;
}

static void select_split(Selector *s, Instr *instr)
{
    AmdOperand vector = s->values[ir_src(instr, 0)->id];
    for (unsigned i = 0; i < instr->dest_count; i++) {
        Value *dest = &instr->dests[i];
        if (!dest->uses)
            continue;
        unsigned bit = i * dest->type.bits;
        AmdOperand part = amd_dword(s, vector, bit / 32);
        if (dest->type.bits == 64)
            part = amd_collect(s, OPERANDS(part, amd_dword(s, vector, bit / 32 + 1)));
        s->values[dest->id] = bit % 32 ? amd_extract(s, part, bit % 32, dest->type.bits, false) : part;
        settle_file(s, dest);
    }
}

static void select_constant(Selector *s, Instr *instr)
{
    Value *dest = instr->dests;
    uint64_t bits = ir_const_bits(dest);
    amd_define(s, instr,
               dest->type.bits == 1 ? mask_constant(s, bits) : constant_operand(bits, dwords_of(dest)));
}

static void select_undef(Selector *s, Instr *instr)
{
    amd_define(s, instr,
               undef_operand(instr->dests->type.bits == 1 ? s->mask_dwords : dwords_of(instr->dests)));
}

static void select_same_bits(Selector *s, Instr *instr)
{
    amd_define(s, instr, get_src(s, instr, 0));
}

static void select_buffer_size(Selector *s, Instr *instr)
{
    enum { SIZE_WORD = 2 };
    amd_define(s, instr, amd_dword(s, amd_descriptor(s, ir_src(instr, 0)), SIZE_WORD));
}

unsigned amd_used_components(const Value *vector)
{
    unsigned used = 0;
    IR_FOR_USES (use, vector) {
        if (use->user->op != IR_SPLIT)
            return low_mask(vector->type.count);
        for (unsigned i = 0; i < use->user->dest_count; i++)
            used |= (use->user->dests[i].uses != NULL) << i;
    }
    return used ? used : 1;
}

static NumberKind number_at(const Varying *varyings, unsigned count, const Instr *instr)
{
    for (unsigned i = 0; i < count; i++)
        if (varyings[i].location == instr->imm.io.slot % SLOT_SECOND_COLOR &&
            varyings[i].component_mask >> instr->imm.io.component & 1)
            return varyings[i].number;
    return NUMBER_FLOAT;
}

AmdOperand amd_narrow_input(Selector *s, const Instr *instr, AmdOperand value)
{
    const Interface *interface = &s->shader->interface;
    if (instr->dests->type.bits == 32 ||
        number_at(interface->inputs.items, interface->inputs.count, instr) != NUMBER_FLOAT)
        return value;
    return EMIT(&s->e, AMD_V_CVT_F16_F32, value);
}

static void select_input(Selector *s, Instr *instr)
{
    if (s->shader->interface.stage == STAGE_FRAGMENT)
        amd_select_fragment(s, instr);
    else
        amd_define(s, instr,
                   amd_narrow_input(s, instr, s->attributes[instr->imm.io.slot][instr->imm.io.component]));
}

static void select_output(Selector *s, Instr *instr)
{
    const Interface *interface = &s->shader->interface;
    Value *value = ir_src(instr, 0);
    AmdOperand output = s->values[value->id];
    if (value->type.bits == 16 && output.kind != SRC_UNDEF) {
        NumberKind number = number_at(interface->outputs.items, interface->outputs.count, instr);
        output = number == NUMBER_FLOAT ? EMIT(&s->e, AMD_V_CVT_F32_F16, output)
                                        : amd_extract(s, output, 0, 16, number == NUMBER_SIGNED);
    }
    s->outputs[instr->imm.io.slot][instr->imm.io.component] = output;
}

Instr *amd_export(Selector *s, unsigned target, const AmdOperand values[4])
{
    Instr *export = amd_build(&s->e, AMD_EXP, values, 4);
    amd_imm(export)->exp.target = target;
    return export;
}

/* Phis are made by their predecessors, and descriptors are loaded by their users. */
/* From gfx10.3 the cycle counter has only 20 bits and soon wraps, so the real-time clock serves every scope.
 * These reads finish in any order, so each is waited for. */
static void select_clock(Selector *s, Instr *instr)
{
    AmdOp op = chip_has(s, AMD_S_MEMREALTIME) ? AMD_S_MEMREALTIME : AMD_S_SENDMSG_RTN_B64;
    if (instr->imm.clock.scope <= SCOPE_SUBGROUP && chip_has(s, AMD_S_MEMTIME))
        op = AMD_S_MEMTIME;
    AmdOperand now = result_of(amd_build(&s->e, op, NULL, 0));
    amd_imm(amd_build(&s->e, AMD_S_WAITCNT, NULL, 0))->salu.simm16 =
        amd_pack_wait(s->chip, amd_wait_for(AMD_LGKMCNT, 0));
    amd_define(s, instr, now);
}

static void select_nothing(Selector *s, Instr *instr)
{
    (void)s;
    (void)instr;
}

static void (*const selectors[IR_OP_COUNT])(Selector *s, Instr *instr) = {
    [IR_CONST] = select_constant,
    [IR_UNDEF] = select_undef,
    [IR_PHI] = select_nothing,
    [IR_COLLECT] = select_collect,
    [IR_SPLIT] = select_split,
    [IR_COPY] = select_same_bits,
    [IR_BITCAST] = select_same_bits,
    [IR_DESCRIPTOR] = select_nothing,
    [IR_BUFFER_SIZE] = select_buffer_size,
    [IR_LOAD] = amd_select_memory,
    [IR_STORE] = amd_select_memory,
    [IR_ATOMIC] = amd_select_memory,
    [IR_BARRIER] = amd_select_barrier,
    [IR_SYSTEM_VALUE] = amd_select_system_value,
    [IR_CLOCK] = select_clock,
    [IR_BALLOT] = amd_select_subgroup,
    [IR_VOTE_ANY] = amd_select_bool,
    [IR_VOTE_ALL] = amd_select_bool,
    [IR_ELECT] = amd_select_subgroup,
    [IR_READ_FIRST] = amd_select_subgroup,
    [IR_READ_LANE] = amd_select_subgroup,
    [IR_SHUFFLE] = amd_select_subgroup,
    [IR_SHUFFLE_XOR] = amd_select_subgroup,
    [IR_QUAD_SWIZZLE] = amd_select_subgroup,
    [IR_REDUCE] = amd_select_subgroup,
    [IR_SCAN] = amd_select_subgroup,
    [IR_LOAD_INPUT] = select_input,
    [IR_LOAD_VERTEX] = amd_select_fragment,
    [IR_BARYCENTRIC] = amd_select_fragment,
    [IR_INTERPOLATE] = amd_select_fragment,
    [IR_STORE_OUTPUT] = select_output,
    [IR_DDX] = amd_select_fragment,
    [IR_DDY] = amd_select_fragment,
    [IR_DEMOTE_IF] = amd_select_fragment,
    [IR_IS_HELPER] = amd_select_fragment,
};

static void select_instr(Selector *s, Instr *instr)
{
    s->now++;
    s->e.location = instr->location;
    s->e.flags = instr->flags & (INSTR_EXACT | INSTR_KEEP_SPECIAL);
    if (selectors[instr->op])
        selectors[instr->op](s, instr);
    else if (ir_generic_ops[instr->op].flags & OP_IMAGE)
        amd_select_image(s, instr);
    else if (!(ir_generic_ops[instr->op].flags & OP_EVALUATES))
        amd_refuse(s, instr);
    else if (instr->dests->type.bits == 1)
        amd_select_bool(s, instr);
    else
        amd_select_alu(s, instr);
    if ((instr->op == IR_LOAD || instr->op == IR_IMAGE_LOAD) && may_tear(s, instr))
        amd_define(s, instr, amd_to_scalar(s, s->values[instr->dests->id]));
    if (instr->op == IR_F2U || instr->op == IR_F2S || instr->op == IR_LOAD || instr->op == IR_IMAGE_SIZE)
        settle_file(s, instr->dests);
}

static void select_shader(Shader *shader)
{
    Arena *scratch = &shader->context->scratch;
    Selector *s = NEW(scratch, Selector);
    ir_find_dominators(shader, CFG_LOGICAL);
    s->old = ir_take_body(shader);
    shader->machine = &amd_machine;
    s->shader = shader;
    s->chip = amd_chip(shader);
    s->state = amd_state(shader);
    s->state->before_legalize = true;
    s->scratch = scratch;
    s->mask_dwords = shader->wave_size / 32;
    s->values = NEW_ARRAY(scratch, AmdOperand, s->old->value_count);
    s->deferred = NEW_ARRAY(scratch, uint8_t, s->old->value_count);
    s->e = amd_emitter(shader, ir_block_end(shader->first));

    amd_start_flow(s);
    amd_begin_shader(s);
    IR_FOR_BLOCKS (block, s->old) {
        uint32_t index = 0;
        IR_FOR_INSTRS (instr, block)
            instr->index = index++;
        s->block = block;
        amd_enter_block(s, block);
        for (Instr *instr = block->first; instr != block->last; instr = instr->next)
            select_instr(s, instr);
        s->e.location = block->last->location;
        s->e.flags = 0;
        amd_leave_block(s, block);
    }
    ir_remove(s->prologue_end);
    ir_remove_dead_code(shader);
}

const Pass amd_pass_select = {"amd-select", select_shader, false};
