/* Building instructions: fold, simplify, look for a twin, and only then allocate. */
#include "ir/appender.h"
#include "ir/evaluate.h"
#include "ir/structure.h"

enum {
    LEAST_TABLE_SIZE = 64,
    FIRST_GUESS = 128,
    MAX_HOISTED_AGE = 400, /* in values; beyond it, a register costs more than an instruction saves */
    MAX_HOISTED_DEPTH = 8,
    MAX_SPECULATED_DEPTH = 2,
    MAX_PROBES =
        256, /* constants chosen to collide then lose their twins, and cannot make reading quadratic */
    /* Twins may differ in these. The one that stays gets every demand, and only the shared promises. */
    DEMANDS = INSTR_EXACT | INSTR_KEEP_SPECIAL,
    PROMISES = INSTR_RELAXED | INSTR_NO_WRAP,
};

Builder ir_builder_append(Shader *shader)
{
    Arena *arena = &shader->context->scratch;
    Appender *appender = NEW(arena, Appender);
    return (Builder){.shader = shader, .cursor = ir_block_end(shader->first), .appender = appender};
}

Builder ir_builder_at(Shader *shader, Cursor cursor)
{
    return (Builder){
        .shader = shader, .cursor = cursor, .location = cursor.before ? cursor.before->location : 0};
}

static inline uint32_t hash_template(const InstrTemplate *tmpl, Value *const *srcs)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (tmpl->op | tmpl->type.bits << 16 | (uint64_t)tmpl->imm.words[0] << 32) * multiplier;
    hash += tmpl->imm.words[1];
    for (unsigned i = 0; i < tmpl->src_count; i++)
        hash = (hash + srcs[i]->id) * multiplier;
    return (uint32_t)((hash ^ hash >> 32) * multiplier >> 32);
}

static inline bool is_twin(const Instr *instr, const InstrTemplate *tmpl, Value *const *srcs, unsigned flags)
{
    if (instr->op != tmpl->op || instr->src_count != tmpl->src_count || instr->spaces != tmpl->spaces ||
        !ir_same_type(instr->dests->type, tmpl->type) || (instr->flags ^ flags) & ~(DEMANDS | PROMISES) ||
        memcmp(&instr->imm, &tmpl->imm, sizeof(instr->imm)) != 0)
        return false;
    for (unsigned i = 0; i < tmpl->src_count; i++) {
        if (instr->srcs[i].value != srcs[i] || (tmpl->roles && instr->srcs[i].mods != tmpl->roles[i]))
            return false;
    }
    return true;
}

void ir_builder_expect(Builder *b, uint32_t values)
{
    Appender *a = b->appender;
    uint32_t size = 2u << highest_bit(MAX(values, LEAST_TABLE_SIZE / 2));
    if (size <= a->table_size)
        return;
    NumberedInstr *table = NEW_ARRAY(&b->shader->context->scratch, NumberedInstr, size);
    for (uint32_t i = 0; i < a->table_size; i++) {
        if (!a->table[i].instr)
            continue;
        uint32_t at = a->table[i].hash & (size - 1);
        while (table[at].instr)
            at = (at + 1) & (size - 1);
        table[at] = a->table[i];
    }
    a->table = table;
    a->table_size = size;
}

/* Most of a compile's instructions are born here, so each field is written once. */
static inline __attribute__((always_inline)) Instr *create(Builder *b, const InstrTemplate *tmpl,
                                                           Value *const *srcs, unsigned flags)
{
    Shader *shader = b->shader;
    bool is_leaf = tmpl->op == IR_CONST || tmpl->op == IR_UNDEF;
    Instr *instr = arena_raw(shader->body, sizeof(Instr) + sizeof(Value) + tmpl->src_count * sizeof(Src));
    Value *dest = instr->dests;
    Src *src = (Src *)(dest + 1);
    Cursor cursor = is_leaf ? ir_block_start(shader->first) : b->cursor;
    Instr *prev = cursor.before ? cursor.before->prev : cursor.block->last;
    *instr = (Instr){.prev = prev,
                     .next = cursor.before,
                     .block = cursor.block,
                     .srcs = src,
                     .op = (uint16_t)tmpl->op,
                     .flags = (uint16_t)flags,
                     .spaces = tmpl->spaces,
                     .dest_count = tmpl->type.count != 0,
                     .src_count = tmpl->src_count,
                     .location = is_leaf ? 0 : b->location,
                     .imm = tmpl->imm};
    *(prev ? &prev->next : &cursor.block->first) = instr;
    *(cursor.before ? &cursor.before->prev : &cursor.block->last) = instr;
    *dest = (Value){.def = instr, .id = shader->value_count, .type = tmpl->type, .reg = NO_REGISTER};
    shader->value_count += instr->dest_count;
    for (unsigned i = 0; i < tmpl->src_count; i++, src++) {
        Value *value = srcs[i];
        *src = (Src){.value = value,
                     .user = instr,
                     .next_use = value->uses,
                     .use_link = &value->uses,
                     .kind = SRC_VALUE,
                     .units = (uint8_t)ir_units(value),
                     .reg = NO_REGISTER,
                     .mods = tmpl->roles ? tmpl->roles[i] : 0};
        if (value->uses)
            value->uses->use_link = &src->next_use;
        value->uses = src;
    }
    return instr;
}

static Value *create_unnumbered(Builder *b, InstrTemplate tmpl, Value *const *srcs, unsigned flags)
{
    Instr *instr = create(b, &tmpl, srcs, flags);
    return instr->dest_count ? instr->dests : NULL;
}

/* A phi that carried a result out of its old place is undefined on paths where the result now exists. */
static void move_to_end(Builder *b, Block *block, Instr *instr)
{
    ir_move(ir_before_terminator(block), instr);
    IR_FOR_DESTS (dest, instr) {
        if (value_map_get(&b->appender->carried, dest))
            b->appender->carried.by_id[dest->id] = NULL;
    }
}

/* Brings a twin from an arm that has ended into scope, by moving it ahead of that arm's branch. Its operands
 * are in scope here and older than it, so they are there too. */
static bool hoist(Builder *b, Instr *twin)
{
    bool is_input = twin->op == IR_LOAD_INPUT || twin->op == IR_SYSTEM_VALUE;
    bool is_fixed = twin->op == IR_DESCRIPTOR
                        ? ir_is_const(ir_src(twin, 0))
                        : twin->op == IR_LOAD && twin->spaces == SPACE_PUSH && ir_is_const(ir_src(twin, 1));
    bool is_near = b->shader->value_count - twin->dests->id <= MAX_HOISTED_AGE;
    if (!b->hoists || !(is_input || (is_near && (is_fixed || ir_generic_ops[twin->op].flags & OP_EVALUATES))))
        return false;
    Block *block = twin->block;
    for (unsigned depth = 0; !ir_in_scope(block, b->cursor.block); depth++) {
        if (depth == (is_input || is_fixed ? MAX_HOISTED_DEPTH : MAX_SPECULATED_DEPTH))
            return false;
        block = block->within->before;
    }
    Instr *split = twin->next;
    move_to_end(b, block, twin);
    if (split && split->op == IR_SPLIT && ir_src(split, 0) == twin->dests)
        move_to_end(b, block, split);
    return true;
}

/* Inlined, it sheds the work on whatever parts of the template a caller leaves empty. */
static inline __attribute__((always_inline)) Value *find_or_create(Builder *b, const InstrTemplate *tmpl,
                                                                   Value *const *srcs, unsigned flags)
{
    Appender *a = b->appender;
    if (!a || (!b->shader->simplify && tmpl->op != IR_CONST && tmpl->op != IR_UNDEF))
        return create_unnumbered(b, *tmpl, srcs, flags);
    if (a->table_used * 3 >= a->table_size * 2)
        ir_builder_expect(b, MAX(a->table_size * 2, FIRST_GUESS));
    uint32_t hash = hash_template(tmpl, srcs);
    uint32_t at = hash & (a->table_size - 1);
    for (unsigned probes = MAX_PROBES; a->table[at].instr && probes--; at = (at + 1) & (a->table_size - 1)) {
        Instr *twin = a->table[at].instr;
        if (a->table[at].hash != hash || !is_twin(twin, tmpl, srcs, flags))
            continue;
        if (!twin->block || (!ir_in_scope(twin->block, b->cursor.block) && !hoist(b, twin)))
            break; /* it can never be in scope again, so the new one takes its place */
        twin->flags = (uint16_t)((twin->flags | (flags & DEMANDS)) & (flags | ~(unsigned)PROMISES));
        return twin->dests;
    }
    a->table_used += !a->table[at].instr;
    a->table[at] = (NumberedInstr){create(b, tmpl, srcs, flags), hash};
    return a->table[at].instr->dests;
}

static Value *number_constant(Builder *b, Type type, uint64_t bits)
{
    InstrTemplate tmpl = {
        .op = IR_CONST, .type = type, .imm.constant = {(uint32_t)bits, (uint32_t)(bits >> 32)}};
    return find_or_create(b, &tmpl, NULL, 0);
}

Value *ir_const_of(Builder *b, Type type, uint64_t bits)
{
    bits &= low_mask((unsigned)type.bits * type.count);
    if (!b->appender)
        return number_constant(b, type, bits);
    Value **recent = &b->appender->constants[(bits ^ bits >> 23 ^ type.bits) % RECENT_CONSTANTS];
    if (!*recent || ir_const_bits(*recent) != bits || !ir_same_type((*recent)->type, type) ||
        !(*recent)->def->block)
        *recent = number_constant(b, type, bits);
    return *recent;
}

Value *ir_const(Builder *b, unsigned width, uint64_t bits)
{
    return ir_const_of(b, ir_scalar(width), bits);
}

Value *ir_float(Builder *b, unsigned width, double value)
{
    return ir_const(b, width, float_encode(value, width, ROUND_EVEN));
}

Value *ir_undef(Builder *b, Type type)
{
    return find_or_create(b, &(InstrTemplate){.op = IR_UNDEF, .type = type}, NULL, 0);
}

static inline Value *reach(Builder *b, Value *value)
{
    const Block *block = value->def->block;
    return block == b->cursor.block || (block && ir_in_scope(block, b->cursor.block)) ? value
                                                                                      : ir_reach(b, value);
}

/* The order of commuting operands: constants last, and otherwise the older first. */
static bool comes_after(const Value *x, const Value *y)
{
    return ir_is_const(x) != ir_is_const(y) ? ir_is_const(x) : x->id > y->id;
}

/* Whether the target would compute the same bits. What is a constant in one shader need not be in another:
 * unrolling, for one, has a budget for the whole shader. */
static bool folds_as_it_runs(const Shader *shader, IrOp op, Type type, unsigned src_bits,
                             const uint64_t srcs[3], uint64_t result)
{
    if (ir_op_is(op, OP_APPROXIMATE))
        return false;
    /* Until the target has been prepared, it is not known whether it flushes denormals. */
    if (!shader->target || shader->lowering)
        return true;
    FloatMode flushing[3];
    for (size_t i = 0; i < COUNT_OF(flushing); i++) {
        flushing[i] = shader->float_modes[i];
        if (flushing[i].denormals == DENORMALS_ANY)
            flushing[i].denormals = DENORMALS_FLUSH;
    }
    return ir_evaluate(op, type, src_bits, srcs, flushing) == result;
}

Value *ir_alu(Builder *b, IrOp op, Type type, Value *const *srcs)
{
    const OpInfo *info = &ir_generic_ops[op];
    unsigned count = ir_alu_src_counts[op];
    Value *operands[3] = {0};
    bool constant = true;
    for (unsigned i = 0; i < count; i++) {
        operands[i] = reach(b, srcs[i]);
        constant &= ir_is_const(operands[i]) || (ir_is_undef(operands[i]) && op != IR_SELECT);
    }
    Shader *shader = b->shader;
    /* A precise fma() must round as the others in its shader do, which the target decides. */
    constant &= op != IR_FMAD || !(b->flags & INSTR_EXACT);
    if (shader->simplify && constant) {
        uint64_t bits[3] = {0};
        for (unsigned i = 0; i < count; i++)
            bits[i] = ir_const_bits(operands[i]);
        unsigned src_bits = operands[op == IR_SELECT]->type.bits;
        uint64_t result = ir_evaluate(op, type, src_bits, bits, shader->float_modes);
        if (!ir_builds_invariant(b) || folds_as_it_runs(shader, op, type, src_bits, bits, result))
            return ir_const_of(b, type, result);
    }
    if (shader->simplify) {
        if (count > 1 && info->flags & OP_COMMUTES && comes_after(operands[0], operands[1])) {
            Value *first = operands[1];
            operands[1] = operands[0];
            operands[0] = first;
        }
        Value *simpler = shader->simplify(b, op, type, operands);
        if (simpler)
            return simpler;
    }
    InstrTemplate tmpl = {.op = op, .type = type, .src_count = count};
    return find_or_create(b, &tmpl, operands, b->flags & (DEMANDS | PROMISES));
}

Value *ir_op3(Builder *b, IrOp op, Value *x, Value *y, Value *z)
{
    char result = ir_generic_ops[op].signature[0];
    Type type = result == 'b'     ? ir_scalar(1)
                : result == 'w'   ? ir_scalar(32)
                : op == IR_PACK   ? ir_scalar(x->type.bits * 2)
                : op == IR_HIGH   ? ir_scalar(x->type.bits / 2)
                : op == IR_SELECT ? y->type
                                  : x->type;
    return ir_alu(b, op, type, (Value *[]){x, y, z});
}

Value *ir_op1(Builder *b, IrOp op, Value *x)
{
    return ir_op3(b, op, x, x, x);
}

Value *ir_op2(Builder *b, IrOp op, Value *x, Value *y)
{
    return ir_op3(b, op, x, y, y);
}

Value *ir_op_imm(Builder *b, IrOp op, Value *x, uint64_t y)
{
    return ir_op2(b, op, x,
                  ir_const_of(b, ir_src_type(op, 1) == SIGNATURE_WORD ? ir_scalar(32) : x->type, y));
}

Value *ir_convert(Builder *b, IrOp op, unsigned bits, Value *x)
{
    bool keeps_kind = op == IR_U2U || op == IR_S2S || op == IR_F2F || op == IR_F2F_RTE || op == IR_F2F_RTZ;
    if (keeps_kind && x->type.bits == bits)
        return x;
    return ir_alu(b, op, ir_scalar(bits), (Value *[]){x, x, x});
}

Value *ir_collect(Builder *b, Value *const *components, unsigned count)
{
    if (count == 1)
        return components[0];
    ENSURE(b->shader->context, count && count <= IR_MAX_COMPONENTS);
    Value *srcs[IR_MAX_COMPONENTS];
    srcs[0] = reach(b, components[0]);
    const Instr *split = srcs[0]->def;
    bool whole =
        b->shader->simplify && split->op == IR_SPLIT && split->dest_count == count && srcs[0] == split->dests;
    for (unsigned i = 1; i < count; i++) {
        srcs[i] = reach(b, components[i]);
        whole = whole && srcs[i] == &split->dests[i];
    }
    if (whole)
        return ir_src(split, 0);
    InstrTemplate tmpl = {.op = IR_COLLECT, .type = ir_vector(srcs[0]->type.bits, count), .src_count = count};
    return find_or_create(b, &tmpl, srcs, 0);
}

/* A vector has one split, right after its definition, so the components go wherever it could. */
static Instr *split_of(Builder *b, Value *vector)
{
    Instr *def = vector->def;
    Cursor cursor = def->op == IR_PHI ? ir_after_phis(def->block) : ir_after(def);
    for (Instr *split = cursor.before; split && split->op == IR_SPLIT; split = split->next) {
        if (b->cursor.before == split)
            b->cursor.before = split->next;
        if (ir_src(split, 0) == vector)
            return split;
    }
    Instr *split = ir_instr_new(b->shader, IR_SPLIT, vector->type.count, 1);
    split->location = def->location;
    ir_set_src(split->srcs, vector);
    IR_FOR_DESTS (dest, split) {
        dest->type = ir_scalar(vector->type.bits);
        dest->flags = vector->flags & VALUE_DIVERGENT;
    }
    ir_insert(cursor, split);
    return split;
}

Value *ir_extract(Builder *b, Value *vector, unsigned component)
{
    vector = ir_current(vector);
    Type type = vector->type;
    ENSURE(b->shader->context, component < type.count);
    if (type.count == 1)
        return vector;
    switch (vector->def->op) {
    case IR_COLLECT:
        return ir_src(vector->def, component);
    case IR_CONST:
        return ir_const(b, type.bits, ir_const_bits(vector) >> component * type.bits);
    case IR_UNDEF:
        return ir_undef(b, ir_scalar(type.bits));
    default:
        return &split_of(b, vector)->dests[component];
    }
}

Value *ir_bitcast(Builder *b, Type type, Value *x)
{
    x = reach(b, x);
    if (b->shader->simplify && x->def->op == IR_BITCAST)
        x = ir_src(x->def, 0);
    if (ir_same_type(type, x->type))
        return x;
    if (b->shader->simplify && ir_is_const(x) && type.bits * type.count == 32 && type.bits >= 16)
        return ir_const_of(b, type, ir_const_bits(x));
    return find_or_create(b, &(InstrTemplate){.op = IR_BITCAST, .type = type, .src_count = 1}, &x, 0);
}

static bool is_numbered(const InstrTemplate *tmpl, unsigned flags)
{
    uint32_t op_flags = ir_generic_ops[tmpl->op].flags;
    if (op_flags & OP_PURE)
        return true;
    /* An earlier twin ran with at least as much of its quad, so its derivatives are no worse. */
    if (tmpl->op == IR_DDX || tmpl->op == IR_DDY)
        return true;
    return op_flags & OP_READS && !(op_flags & OP_WRITES) &&
           (flags & (INSTR_REORDERS | INSTR_VOLATILE)) == INSTR_REORDERS;
}

Value *ir_build(Builder *b, const InstrTemplate *tmpl)
{
    unsigned flags = b->flags | tmpl->flags;
    if (ir_generic_ops[tmpl->op].flags & OP_EVALUATES) {
        uint16_t outer = b->flags;
        b->flags = (uint16_t)flags;
        Value *result = ir_alu(b, tmpl->op, tmpl->type, tmpl->srcs);
        b->flags = outer;
        return result;
    }
    if (tmpl->op == IR_COLLECT)
        return ir_collect(b, tmpl->srcs, tmpl->src_count);
    if (tmpl->op == IR_BITCAST)
        return ir_bitcast(b, tmpl->type, tmpl->srcs[0]);

    Value *srcs[IR_MAX_SOURCES];
    ENSURE(b->shader->context, tmpl->src_count <= IR_MAX_SOURCES);
    for (unsigned i = 0; i < tmpl->src_count; i++)
        srcs[i] = reach(b, tmpl->srcs[i]);
    if (is_numbered(tmpl, flags))
        return find_or_create(b, tmpl, srcs, flags);
    return create_unnumbered(b, *tmpl, srcs, flags);
}

Value *ir_system_value(Builder *b, SystemValue which, unsigned component)
{
    Type type = ir_scalar(which == SYSTEM_FRONT_FACING ? 1 : 32);
    return find_or_create(
        b, &(InstrTemplate){.op = IR_SYSTEM_VALUE, .type = type, .imm.system = {which, component}}, NULL, 0);
}
