/* Joins pairs of shifts and masks into bit-field extractions, for a target that has them. It comes last, so
 * that the rewrite rules need know only one form.
 *
 *     and (ushr x, 8), 0xff     becomes     ubfe x, 8, 8 */
#include "opt/passes.h"

static void make_field(Shader *shader, Instr *instr, IrOp op, unsigned offset, unsigned count)
{
    Builder b = ir_builder_at(shader, ir_before(instr));
    Instr *shift = ir_src(instr, 0)->def;
    ir_resize_srcs(shader, instr, 3);
    instr->op = op;
    ir_set_src(&instr->srcs[0], ir_src(shift, 0));
    ir_set_src(&instr->srcs[1], op == IR_UBFE ? ir_src(shift, 1) : ir_const(&b, 32, offset));
    ir_set_src(&instr->srcs[2], ir_const(&b, 32, count));
    if (!shift->dests->uses)
        ir_remove_with_dead_sources(shader, shift);
}

void opt_bit_fields(Shader *shader)
{
    if (lowering_lacks(shader->lowering, IR_UBFE, 32) || lowering_lacks(shader->lowering, IR_SBFE, 32))
        return;
    if (!(ir_may_have_op(shader, IR_USHR) && ir_may_have_op(shader, IR_AND)) &&
        !(ir_may_have_op(shader, IR_SHL) && ir_may_have_op(shader, IR_SSHR)))
        return;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if ((instr->op != IR_AND && instr->op != IR_SSHR) || instr->dests->type.bits != 32)
                continue;
            const Instr *shift = ir_src(instr, 0)->def;
            Value *operand = ir_src(instr, 1);
            if (shift->op != (instr->op == IR_AND ? IR_USHR : IR_SHL) || !ir_is_const(operand) ||
                !ir_is_const(ir_src(shift, 1)))
                continue;
            uint64_t first = ir_const_bits(ir_src(shift, 1)), second = ir_const_bits(operand);
            if (instr->op == IR_AND && second < UINT32_MAX && is_power_of_two(second + 1))
                make_field(shader, instr, IR_UBFE, first, count_bits(second));
            else if (instr->op == IR_SSHR && first && first <= second && second < 32)
                make_field(shader, instr, IR_SBFE, second - first, 32 - second);
            else
                continue;
            if (!operand->uses && operand->def->block)
                ir_remove(operand->def);
        }
    }
}
