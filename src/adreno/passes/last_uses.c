/* Marks last uses, which free a resource early: (ul) goes on the last reader of each a0.x, and (ei) on the
 * last read of a varying if every fiber gets there unkilled. Without (ei) the varyings are freed when the
 * wave ends. */
#include "adreno/passes/flat_code.h"

static void mark_last_relatives(FlatCode *code)
{
    bool address_read = false;
    for (uint32_t at = code->instrs.count; at--;) {
        FlatInstr *flat = &code->instrs.items[at];
        const Instr *instr = flat->instr;
        if (instr->dest_count && instr->dests->cls == CLASS_ADDRESS && instr->dests->reg == 0)
            address_read = false;
        IR_FOR_SRCS (src, instr) {
            if (src->mods & MOD_RELATIVE && !address_read) {
                flat->flags |= ADRENO_FLAG_UL;
                address_read = true;
            }
        }
    }
}

static void mark_last_varying(FlatCode *code)
{
    FlatInstr *last = NULL;
    bool killed = false;
    for (const FlatBlock *block = code->blocks.items; block <= &LAST(code->blocks); block++) {
        FOR_FLAT_INSTRS (flat, code, block) {
            if (flat->info->format == ADRENO_FORMAT_KILL)
                killed = true;
            else if (flat->info->format == ADRENO_FORMAT_VARYING)
                last = !killed && block->origin->flags & BLOCK_TOP_LEVEL ? flat : NULL;
        }
    }
    if (last)
        last->flags |= ADRENO_FLAG_EI;
}

void adreno_mark_last_uses(FlatCode *code)
{
    if (code->has_relative_operands)
        mark_last_relatives(code);
    if (code->shader->interface.stage == STAGE_FRAGMENT)
        mark_last_varying(code);
}
