/* Instructions that change nothing but timing: s_clause keeps a run of loads together, and s_delay_alu tells
 * gfx11 to give the ALUs to another wave while this one waits for a result. */
#include "amd/build.h"

enum { SHORTEST_CLAUSE = 3, LONGEST_CLAUSE = 32 };

/* The fields of s_delay_alu. A dependence counts instructions of its kind backward, from 1. */
enum { DELAY_VALU = 0, DELAY_TRANS = 4, DELAY_SKIP_SHIFT = 4, DELAY_SECOND_SHIFT = 7 };
enum { VALU_DEPTH = 4, TRANS_DEPTH = 3, LONGEST_SKIP = 5 };

/* RDNA1 cannot have scattered image addresses in a clause. */
static bool joins_clause(const AmdChip *chip, const Instr *first, const Instr *instr)
{
    const AmdOpInfo *info = amd_info(instr);
    return (info->unit == AMD_UNIT_VMEM || info->unit == AMD_UNIT_SAMPLE) && instr->dest_count &&
           !amd_is_atomic(amd_op(instr)) && info->unit == amd_info(first)->unit &&
           info->format == amd_info(first)->format &&
           (instr->src_count <= AMD_MAX_SRCS || !(chip->errata & AMD_NSAClauseBug));
}

static void mark_clauses(Shader *shader, Block *block)
{
    for (Instr *first = block->first, *end; first; first = end) {
        unsigned length = 0;
        for (end = first; length < LONGEST_CLAUSE && joins_clause(amd_chip(shader), first, end);
             end = end->next)
            length++;
        if (length >= SHORTEST_CLAUSE)
            amd_insert_control(shader, first, AMD_S_CLAUSE, length - 1);
        end = length ? end : first->next;
    }
}

/* A wave64 takes two cycles to issue, so its results are ready after half as many instructions. */
static unsigned dependence(const Shader *shader, const Instr *instr)
{
    enum { VALU_CYCLES = 4, TRANS_CYCLES = 9 };
    unsigned valus = 0, trans = 0, cycles = 0;
    const Instr *partner = amd_is_dual(instr) ? instr->next : instr;
    for (const Instr *earlier = instr->prev; earlier && cycles < TRANS_CYCLES; earlier = earlier->prev) {
        AmdUnit unit = amd_info(earlier)->unit;
        if (amd_op(earlier) == AMD_S_WAITCNT || amd_op(earlier) == AMD_S_WAITCNT_DEPCTR)
            break;
        if (unit < AMD_UNIT_VALU || unit > AMD_UNIT_DOUBLE_TRANS) {
            cycles += amd_op(earlier) != AMD_S_DELAY_ALU;
            continue;
        }
        bool is_trans = unit == AMD_UNIT_TRANS, counts = !amd_is_dual(earlier);
        valus += counts && !is_trans;
        trans += is_trans;
        if (writes_any_source(earlier, instr) || writes_any_source(earlier, partner)) {
            if (is_trans)
                return trans <= TRANS_DEPTH ? DELAY_TRANS + trans : 0;
            if (cycles < VALU_CYCLES && valus <= VALU_DEPTH)
                return DELAY_VALU + valus;
        }
        cycles += counts * shader->wave_size / 32;
    }
    return 0;
}

/* One s_delay_alu speaks for two instructions that are close together. */
static void announce_delays(Shader *shader, Block *block)
{
    Instr *open = NULL;
    unsigned distance = 0;
    IR_FOR_INSTRS (instr, block) {
        if (instr->prev && amd_is_dual(instr->prev))
            continue;
        AmdUnit unit = amd_info(instr)->unit;
        unsigned delay =
            unit >= AMD_UNIT_VALU && unit <= AMD_UNIT_DOUBLE_TRANS ? dependence(shader, instr) : 0;
        if (delay && open && distance <= LONGEST_SKIP) {
            amd_imm(open)->salu.simm16 |= distance << DELAY_SKIP_SHIFT | delay << DELAY_SECOND_SHIFT;
            open = NULL;
        } else if (delay) {
            open = amd_insert_control(shader, instr, AMD_S_DELAY_ALU, delay);
            distance = 0;
        }
        distance++;
    }
}

static void insert_hints(Shader *shader)
{
    AmdGen gen = amd_chip(shader)->gen;
    IR_FOR_BLOCKS (block, shader) {
        if (amd_has_op(gen, AMD_S_CLAUSE))
            mark_clauses(shader, block);
        if (amd_has_op(gen, AMD_S_DELAY_ALU))
            announce_delays(shader, block);
    }
}

const Pass amd_pass_insert_hints = {"amd-insert-hints", insert_hints, true};
