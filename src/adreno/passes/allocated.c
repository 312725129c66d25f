/* Makes instructions whose registers are already chosen. */
#include "adreno/passes/allocated.h"

static void set_source(Src *src, PhysOperand place)
{
    if (place.cls)
        ir_set_src_register(src, place.cls, place.at, place.units);
    else if (place.units)
        ir_set_src_constant(src, place.at, place.units);
}

Instr *adreno_make(Shader *shader, unsigned opcode, PhysOperand dest, PhysOperand a, PhysOperand b)
{
    Instr *instr = ir_instr_new(shader, IR_OP_COUNT + opcode, dest.units != 0, b.units ? 2 : a.units != 0);
    if (dest.units) {
        bool half = dest.cls == CLASS_HALF || dest.cls >= CLASS_ADDRESS;
        instr->dests->type = half ? ir_vector(16, dest.units) : ir_vector(32, dest.units / 2);
        instr->dests->cls = dest.cls;
        instr->dests->reg = (uint16_t)dest.at;
    }
    if (a.units)
        set_source(&instr->srcs[0], a);
    if (b.units)
        set_source(&instr->srcs[1], b);
    return instr;
}

Instr *adreno_make_move(Shader *shader, PhysOperand dest, PhysOperand source)
{
    Instr *move = adreno_make(shader, ADRENO_MOV, dest, source, NO_OPERAND);
    adreno_fields(move)->type = adreno_unsigned_type(dest.units == 1);
    adreno_fields(move)->source_type = adreno_unsigned_type(source.units == 1);
    return move;
}
