/* Takes the constant out of an offset, so that neighbouring accesses come to share the rest:
 *
 *     load (((i + 3) << 2) + base) << 1      becomes      load ((i << 2) + base) << 1, offset 24 */
#include "opt/address.h"
#include "opt/known_bits.h"

enum { MAX_DEPTH = 8 };

typedef struct Sum {
    Value *rest;
    uint32_t constant;
    bool no_wrap; /* in rest + constant */
} Sum;

static Sum split(Builder *b, Value *value, unsigned spare, unsigned depth);

static bool cannot_wrap(const Shader *shader, Sum sum)
{
    return sum.no_wrap || facts_max(shader, sum.rest) + sum.constant <= UINT32_MAX;
}

static Value *rebuild(Builder *b, IrOp op, Value *x, Value *y, bool no_wrap)
{
    b->flags = no_wrap ? INSTR_NO_WRAP : 0;
    return ir_op2(b, op, x, y);
}

/* Dropping low bits commutes with adding a constant that has none, or adding to a rest that has none. */
static Sum split_rounded(Builder *b, const Instr *instr, unsigned dropped, unsigned spare, unsigned depth)
{
    bool shifts = instr->op == IR_USHR, needs_range = shifts && spare < dropped;
    unsigned inner_spare = needs_range ? 0 : spare;
    if (shifts && !needs_range)
        inner_spare = spare - dropped;
    Sum sum = split(b, ir_src(instr, 0), inner_spare, depth);
    uint32_t low = sum.constant & (uint32_t)low_mask(dropped);
    bool no_wrap = sum.constant && cannot_wrap(b->shader, sum);
    if (sum.constant == low || (needs_range && !no_wrap))
        return (Sum){ir_dest(instr), 0, true};
    if (low && opt_low_zeros(b->shader, sum.rest) < dropped)
        sum.rest = rebuild(b, IR_IADD, sum.rest, ir_const(b, 32, low), no_wrap);
    return (Sum){rebuild(b, instr->op, sum.rest, ir_src(instr, 1), false),
                 shifts ? sum.constant >> dropped : sum.constant - low, no_wrap && (needs_range || !spare)};
}

/* The parts need add up to `value` only below its `spare` top bits, which will be shifted out. */
static Sum split(Builder *b, Value *value, unsigned spare, unsigned depth)
{
    const Instr *instr = value->def;
    Sum whole = {value, 0, true};
    if (instr->op == IR_CONST)
        return (Sum){ir_const(b, 32, 0), instr->imm.constant.low, true};
    if (depth++ == MAX_DEPTH || instr->src_count != 2 || instr->op == IR_PHI)
        return whole;
    Value *x = ir_src(instr, 0), *y = ir_src(instr, 1);
    bool no_wrap = instr->flags & INSTR_NO_WRAP;
    uint32_t constant = ir_is_const(y) ? y->def->imm.constant.low : 0;
    switch (instr->op) {
    case IR_OR:
        if (facts_ones(b->shader, x) & facts_ones(b->shader, y))
            return whole;
        no_wrap = true;
        /* fall through */
    case IR_IADD:
    case IR_ISUB: {
        bool subtracts = instr->op == IR_ISUB;
        Sum left = split(b, x, spare, depth), right = split(b, y, spare, depth);
        if (!left.constant && !right.constant)
            return whole;
        no_wrap &= left.no_wrap && right.no_wrap && !subtracts;
        Sum sum = {left.rest, subtracts ? left.constant - right.constant : left.constant + right.constant,
                   no_wrap};
        if (!ir_is_const(y))
            sum.rest = rebuild(b, subtracts ? IR_ISUB : IR_IADD, left.rest, right.rest, no_wrap);
        return sum;
    }
    case IR_SHL:
    case IR_IMUL: {
        uint32_t factor = instr->op == IR_SHL ? UINT32_C(1) << (constant & 31) : constant;
        Sum sum = constant ? split(b, x, spare + lowest_bit(factor), depth) : whole;
        no_wrap &= sum.no_wrap;
        return sum.constant
                   ? (Sum){rebuild(b, instr->op, sum.rest, y, no_wrap), sum.constant * factor, no_wrap}
                   : whole;
    }
    case IR_USHR:
        return constant & 31 ? split_rounded(b, instr, constant & 31, spare, depth) : whole;
    case IR_AND:
        return is_power_of_two(0u - constant) ? split_rounded(b, instr, lowest_bit(constant), spare, depth)
                                              : whole;
    default:
        return whole;
    }
}

bool address_has_constant(const Value *offset, unsigned depth)
{
    const Instr *instr = offset->def;
    if (instr->op == IR_CONST || depth == MAX_DEPTH)
        return instr->op == IR_CONST && instr->imm.constant.low;
    if (instr->op == IR_IADD || instr->op == IR_ISUB || instr->op == IR_OR)
        return address_has_constant(ir_src(instr, 1), depth + 1) ||
               address_has_constant(ir_src(instr, 0), depth + 1);
    bool scales = instr->op == IR_SHL || instr->op == IR_IMUL || instr->op == IR_USHR || instr->op == IR_AND;
    return scales && ir_is_const(ir_src(instr, 1)) && address_has_constant(ir_src(instr, 0), depth + 1);
}

void address_gather_constants(Builder *b, Value **offset, InstrTemplate *access)
{
    uint16_t flags = b->flags;
    Sum sum = split(b, *offset, 0, b->shader->options->unoptimized ? MAX_DEPTH : 0);
    b->flags = flags;
    sum.no_wrap &= access->flags & INSTR_NO_WRAP || !access->imm.access.offset;
    sum.constant += access->imm.access.offset;
    *offset = sum.rest;
    access->imm.access.offset = sum.constant;
    access->flags =
        (uint16_t)((access->flags & ~INSTR_NO_WRAP) | (cannot_wrap(b->shader, sum) ? INSTR_NO_WRAP : 0));
}

void address_gather_base(Rebuild *r, const Instr *instr, Value **base, Value *offset, InstrTemplate *access)
{
    if (instr->spaces != SPACE_GLOBAL || r->old->options->unoptimized)
        return;
    const Instr *sum = ir_src(instr, 0)->def;
    uint64_t reach = facts_max(r->builder.shader, offset) + access->imm.access.offset;
    for (unsigned depth = 0; depth < MAX_DEPTH && sum->op == IR_IADD && ir_is_const(ir_src(sum, 1));
         depth++) {
        uint64_t constant = ir_const_bits(ir_src(sum, 1));
        if (constant > INT32_MAX || (reach += constant) > UINT32_MAX)
            return;
        access->imm.access.offset += (uint32_t)constant;
        *base = ir_rebuilt_src(r, sum, 0);
        sum = ir_src(sum, 0)->def;
    }
}
