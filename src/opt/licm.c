/* Loop-invariant code motion (LICM): moves out of a loop what it computes alike every time round.
 *
 *     loop { t = fmul a, b;  x = fmin x, t }     becomes     t = fmul a, b;  loop { x = fmin x, t }
 *
 * Only arithmetic moves, which is safe to speculate. Each such value holds a register for the whole loop, so
 * a loop has a small allowance of them, and one that frees its operand's register costs nothing. */
#include "opt/passes.h"

enum { LANE_ALLOWANCE = 3, WAVE_ALLOWANCE = 8 };

typedef struct Allowance {
    int spent[2]; /* in registers: uniform, divergent */
} Allowance;

static bool is_outside(const Value *value, const Construct *loop)
{
    return value->def->block->index < loop->first->index;
}

static bool has_invariant_operands(const Instr *instr, const Construct *loop, const Value *besides)
{
    IR_FOR_SRCS (src, instr) {
        if (src->value != besides && !is_outside(src->value, loop))
            return false;
    }
    return true;
}

/* Targets do these as a part of the instruction that uses them. */
static bool is_absorbed(const Instr *instr, const Construct *loop)
{
    const Instr *user = instr->dests->uses->user;
    bool is_modifier = instr->op == IR_FNEG || instr->op == IR_FABS || instr->op == IR_U2U ||
                       instr->op == IR_HIGH || instr->op == IR_NOT || instr->dests->type.bits == 1;
    bool fuses = ir_has_one_use(instr->dests) && ((instr->op == IR_FMUL && user->op == IR_FADD) ||
                                                  (instr->op == IR_SHL && user->op == IR_IADD));
    return (is_modifier || fuses) &&
           !(ir_generic_ops[user->op].flags & OP_EVALUATES && user->block == instr->block &&
             user->dests->type.bits > 1 && has_invariant_operands(user, loop, instr->dests));
}

static bool is_divergent(const Value *value)
{
    return value->flags & VALUE_DIVERGENT;
}

static bool try_hoist(Instr *instr, Allowance *allowances)
{
    const Construct *loop = instr->block->within;
    if (!loop || !loop->is_loop || !has_invariant_operands(instr, loop, NULL) || is_absorbed(instr, loop))
        return false;
    Allowance after = allowances[loop->index];
    after.spent[is_divergent(instr->dests)]++;
    IR_FOR_SRCS (src, instr)
        after.spent[is_divergent(src->value)] -= ir_has_one_use(src->value) && !ir_is_const(src->value);
    if (after.spent[0] > WAVE_ALLOWANCE || after.spent[1] > LANE_ALLOWANCE)
        return false;
    allowances[loop->index] = after;
    ir_move(ir_before_terminator(loop->before), instr);
    return true;
}

void opt_licm(Shader *shader)
{
    Allowance *allowances = NEW_ARRAY(&shader->context->scratch, Allowance, shader->construct_count);
    IR_FOR_BLOCKS (block, shader) {
        if (!block->within || !block->within->is_loop)
            continue;
        IR_FOR_INSTRS (instr, block) {
            bool can_move = ir_generic_ops[instr->op].flags & OP_EVALUATES && instr->dests->type.count == 1 &&
                            instr->dests->uses;
            for (unsigned levels = 0; can_move && levels < 4; levels++)
                can_move = try_hoist(instr, allowances);
        }
    }
}
