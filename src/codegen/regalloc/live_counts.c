/* Counts the live per-lane registers at each instruction of allocated code, for reports.
 *
 * Lanes that take different paths share the linear CFG, where a register can seem to be read on a path that
 * never wrote it. So one counts only where a write may have reached it and a read may follow. */
#include "codegen/codegen.h"
#include "ir/liveness.h"

enum { UNIT_WORDS = MAX_FILE_UNITS / 64 };

typedef struct Units {
    uint64_t words[UNIT_WORDS];
} Units;

static bool is_per_lane(const Shader *shader, unsigned cls)
{
    const RegisterClass *info = &shader->machine->classes[cls];
    return cls && !info->pinned && !info->file;
}

static unsigned count_dwords(const Units *read_later, const Units *written)
{
    unsigned count = 0;
    for (unsigned word = 0; word < UNIT_WORDS; word++) {
        uint64_t units = read_later->words[word] & written->words[word];
        count += count_bits((units | units >> 1) & UINT64_C(0x5555555555555555));
    }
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

static void add_writes(const Shader *shader, Instr *instr, Units *written)
{
    IR_FOR_DESTS (dest, instr) {
        for (unsigned unit = dest->reg; unit < written_end(shader, dest); unit++)
            bitset_add(written->words, unit);
    }
}

/* For each block, the units that some path has written by its start. Each sweep settles a level of loops. */
static const Units *find_written(Shader *shader)
{
    Units *at_start = NEW_ARRAY(&shader->context->scratch, Units, shader->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_FOR_BLOCKS (block, shader) {
            Units written = at_start[block->index];
            IR_FOR_INSTRS (instr, block)
                add_writes(shader, instr, &written);
            for (unsigned s = 0; s < 2 && block->edges[CFG_LINEAR].succs[s]; s++) {
                const Block *succ = block->edges[CFG_LINEAR].succs[s];
                uint64_t *words = at_start[succ->index].words;
                for (unsigned word = 0; word < UNIT_WORDS; word++) {
                    changed |= succ->index <= block->index && written.words[word] & ~words[word];
                    words[word] |= written.words[word];
                }
            }
        }
    }
    return at_start;
}

static const Liveness *find_read_later(Shader *shader)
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
    return live;
}

static void count_in_block(Shader *shader, Block *block, const Liveness *live, Units written,
                           uint32_t *counts)
{
    /* Going backwards, a unit stops being written at the block's first write of it. */
    const Instr *first_write[MAX_FILE_UNITS] = {0};
    IR_FOR_INSTRS (instr, block) {
        IR_FOR_DESTS (dest, instr) {
            for (unsigned unit = dest->reg; unit < written_end(shader, dest); unit++)
                first_write[unit] = bitset_has(written.words, unit) ? first_write[unit] : instr;
        }
        add_writes(shader, instr, &written);
    }
    Units read_later = {0};
    for (unsigned s = 0; s < 2 && block->edges[CFG_LINEAR].succs[s]; s++) {
        const LiveSet *set = &live->live_in[block->edges[CFG_LINEAR].succs[s]->index];
        for (uint32_t i = 0; i < set->count; i++)
            bitset_add(read_later.words, set->items[i]);
    }
    IR_FOR_INSTRS_REVERSE (instr, block) {
        unsigned after = count_dwords(&read_later, &written);
        IR_FOR_DESTS (dest, instr) {
            for (unsigned unit = dest->reg; unit < written_end(shader, dest); unit++) {
                bitset_remove(read_later.words, unit);
                if (first_write[unit] == instr)
                    bitset_remove(written.words, unit);
            }
        }
        IR_FOR_SRCS (src, instr) {
            for (unsigned unit = src->reg; unit < read_end(shader, src); unit++)
                bitset_add(read_later.words, unit);
        }
        counts[instr->index] = MAX(after, count_dwords(&read_later, &written));
    }
}

const uint32_t *codegen_count_live(Shader *shader)
{
    uint32_t count = 0;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block)
            instr->index = ++count;
    }
    uint32_t *counts = NEW_ARRAY(&shader->context->scratch, uint32_t, count + 1);
    const Liveness *live = find_read_later(shader);
    const Units *written = find_written(shader);
    IR_FOR_BLOCKS (block, shader)
        count_in_block(shader, block, live, written[block->index], counts);
    return counts;
}
