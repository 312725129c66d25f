/* alias.tex, which gives the next texture instruction a source in place of a register; and alias.rt, which
 * gives a colour output a constant. */
#include "sim/adreno/registers.h"

static void read_source(Wave *wave, const Selection *on, Vector *value)
{
    const AdrenoInstr *instr = wave->op->instr;
    Operand source = resolve_operand(wave->code, instr->src[0]);
    source.reading |= instr->type == ADRENO_TYPE_F16 ? READ_NARROWED_FLOAT : 0;
    read_other_operand(wave, &source, on, 0, value);
}

static void alias_color(Wave *wave, const AdrenoInstr *instr)
{
    if (!wave->in_preamble || instr->src[0].kind == ADRENO_OPERAND_REGISTER)
        wave_fault(wave, FAULT_CODE, "alias.rt belongs in the preamble, and takes a const or an immediate");
    Vector value;
    read_source(wave, &wave->scalar, &value);
    wave_require_known(wave, vector_known(&value), wave->scalar.lanes, "the colour");
    wave->in_preamble->aliased_colors[instr->dst[0].value] = value.lanes[first_lane(wave->scalar.lanes)];
    wave->in_preamble->aliased_color_mask |= 1U << instr->dst[0].value;
}

static void alias_source(Wave *wave, const AdrenoInstr *instr)
{
    if (wave->awaits_ul && wave->code->chip->alias_mova_quirk)
        wave_fault(wave, FAULT_CODE,
                   "an erratum: alias.tex may hang between mova and (ul) (alias_mova_quirk)");
    if (wave->predication != PREDICATION_OFF && wave->code->chip->alias_predication_quirk)
        wave_fault(wave, FAULT_CODE,
                   "an erratum: alias.tex may hang under predication (alias_predication_quirk)");
    if (!wave->alias_count)
        wave->aliases_promised = instr->count + 1U;
    if (wave->alias_count == wave->aliases_promised)
        wave_fault(wave, FAULT_CODE, "the first alias.tex announced only %u aliases", wave->aliases_promised);
    Alias *alias = &wave->aliases[wave->alias_count++];
    alias->name = instr->dst[0];
    if (is_no_register(instr->src[0])) {
        vector_begin(&alias->value, 0);
        return;
    }
    Selection quads = select_lanes(wave, whole_quads(wave->active.lanes));
    read_source(wave, &quads, &alias->value);
    row_copy(alias->value.own, alias->value.lanes, quads.span);
    alias->value.lanes = alias->value.own;
}

void execute_alias(Wave *wave)
{
    const AdrenoInstr *instr = wave->op->instr;
    if (instr->opcode == ADRENO_ALIAS_RT)
        alias_color(wave, instr);
    else
        alias_source(wave, instr);
}
