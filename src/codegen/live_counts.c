/* Counts the live per-lane registers at each instruction of allocated code, for reports. */
#include "codegen/codegen.h"
#include "ir/liveness.h"

static bool is_per_lane(const Shader *shader, unsigned cls)
{
    const RegisterClass *info = &shader->machine->classes[cls];
    return cls && !info->pinned && !info->file;
}

static unsigned count_dwords(const uint64_t *units)
{
    unsigned count = 0;
    for (unsigned word = 0; word < MAX_FILE_UNITS / 64; word++)
        count += count_bits((units[word] | units[word] >> 1) & UINT64_C(0x5555555555555555));
    return count;
}

static unsigned read_end(const Shader *shader, const Src *src)
{
    return src->kind == SRC_REGISTER && is_per_lane(shader, src->cls)
               ? MIN(src->reg + src->units, MAX_FILE_UNITS)
               : 0;
}

static unsigned written_end(const Shader *shader, const Value *dest)
{
    return is_per_lane(shader, dest->cls) ? MIN(dest->reg + ir_units(dest), MAX_FILE_UNITS) : 0;
}

void codegen_count_live(Shader *shader)
{
    Liveness *live = liveness_new(shader, MAX_FILE_UNITS);
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_SRCS (src, instr) {
                for (unsigned unit = src->reg; unit < read_end(shader, src); unit++)
                    liveness_use(live, block, unit, CFG_LINEAR);
            }
            IR_FOR_DESTS (dest, instr) {
                for (unsigned unit = dest->reg; unit < written_end(shader, dest); unit++)
                    liveness_define(live, block, unit);
            }
        }
    }
    liveness_solve(live);
    IR_FOR_BLOCKS (block, shader) {
        uint64_t units[MAX_FILE_UNITS / 64] = {0};
        for (unsigned s = 0; s < 2 && block->edges[CFG_LINEAR].succs[s]; s++) {
            const LiveSet *set = &live->live_in[block->edges[CFG_LINEAR].succs[s]->index];
            for (uint32_t i = 0; i < set->count; i++)
                bitset_add(units, set->items[i]);
        }
        IR_FOR_INSTRS_REVERSE (instr, block) {
            unsigned after = count_dwords(units);
            IR_FOR_DESTS (dest, instr) {
                for (unsigned unit = dest->reg; unit < written_end(shader, dest); unit++)
                    bitset_remove(units, unit);
            }
            IR_FOR_SRCS (src, instr) {
                for (unsigned unit = src->reg; unit < read_end(shader, src); unit++)
                    bitset_add(units, unit);
            }
            instr->index = MAX(after, count_dwords(units));
        }
    }
}
