/* Gives a texture instruction a constant source through alias.tex, which takes no register and no delay slot.
 *
 *     mov r1.x, 0 ; (idle) ; saml r2.x, r0.x, r1.x    ->    alias.tex r40.x, 0 ; saml r2.x, r0.x, r40.x
 *
 * The source becomes absent, and its components follow as hidden ones, which the encoder turns into aliases.
 * A vector that several instructions share is cheaper left in registers. */
#include "adreno/backend.h"
#include "adreno/pipeline.h"

/* The immediate or const that a register was loaded from, if nothing else reads that register. */
static const Src *constant_behind(const Src *src)
{
    if (src->kind == SRC_CONSTANT)
        return src;
    const Instr *def = src->value && ir_has_one_use(src->value) ? src->value->def : NULL;
    if (!def || def->src_count != 1 || def->srcs->kind != SRC_CONSTANT)
        return NULL;
    /* In the preamble a const may still be on its way. */
    bool moves = adreno_opcode(def) == ADRENO_MOV && !(def->block->flags & BLOCK_PREAMBLE) &&
                 adreno_fields(def)->type == adreno_fields(def)->source_type;
    return moves || def->op == IR_COPY ? def->srcs : NULL;
}

static void alias_last_source(Shader *shader, Instr *instr)
{
    unsigned index = MIN(instr->src_count, 2) - 1;
    if (index && (!instr->srcs[index].value || instr->srcs[index].mods))
        return;
    const Value *vector = ir_src(instr, index);
    const Src *parts[4];
    if (vector->type.bits != 32 || vector->type.count > COUNT_OF(parts) || !ir_has_one_use(vector))
        return;
    for (unsigned i = 0; i < vector->type.count; i++) {
        parts[i] =
            constant_behind(vector->def->op == IR_COLLECT ? &vector->def->srcs[i] : &instr->srcs[index]);
        if (!parts[i])
            return;
    }
    unsigned first = instr->src_count;
    ir_resize_srcs(shader, instr, first + vector->type.count);
    for (unsigned i = 0; i < vector->type.count; i++) {
        ir_copy_src(&instr->srcs[first + i], parts[i]);
        instr->srcs[first + i].mods |= MOD_HIDDEN;
    }
    ir_set_src(&instr->srcs[index], NULL);
    instr->srcs[index].mods = MOD_ALIASED;
}

/* alias.tex between mova and (ul) may hang (Mesa's alias_mova_quirk). Those two share a block, in which the
 * schedulers may put a sample anywhere. */
static bool writes_a0(const Block *block)
{
    IR_FOR_INSTRS (instr, block)
        if (instr->dest_count && instr->dests->cls == CLASS_ADDRESS && instr->dests->reg == 0)
            return true;
    return false;
}

static bool takes_aliases(const Instr *instr)
{
    const AdrenoOpcodeInfo *info = adreno_info(instr);
    return info && info->format == ADRENO_FORMAT_TEXTURE && info->flags & ADRENO_OP_TEXTURE &&
           info->sources && adreno_opcode(instr) != ADRENO_SAMGQ;
}

static void alias(Shader *shader)
{
    if (!adreno_chip_has_opcode(adreno_chip(shader), ADRENO_ALIAS_TEX))
        return;
    IR_FOR_BLOCKS (block, shader) {
        bool is_safe = !adreno_chip(shader)->alias_mova_quirk;
        IR_FOR_INSTRS (instr, block) {
            if (!takes_aliases(instr))
                continue;
            if (!is_safe && writes_a0(block))
                break;
            is_safe = true;
            alias_last_source(shader, instr);
        }
    }
    ir_remove_dead_code(shader);
}

const Pass adreno_alias = {"alias", alias, true};
