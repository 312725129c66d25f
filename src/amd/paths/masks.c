/* A mask is a variable, numbered as its first register. Only masks that may yet reach EXEC are kept, which
 * is what keeps the sets small. */
#include "amd/paths/masks.h"

/* Variables beside the registers: a new bit of which nothing is known, for each use in one instruction. */
enum { UNKNOWN = AMD_EXEC_HI + 1 };

typedef enum Term { ZERO, ONE, A, B, NOT_B, ANY } Term;

/* The result is `condition ? then : otherwise`. With EXEC as an implied destination, B is EXEC. */
static const struct Logic {
    uint16_t op32, op64;
    uint8_t condition, then, otherwise;
} logic[] = {
#define BOTH(name) AMD_S_##name##_B32, AMD_S_##name##_B64
    {BOTH(MOV), A, ONE, ZERO},
    {BOTH(NOT), A, ZERO, ONE},
    {BOTH(WQM), A, ONE, ANY},
    {BOTH(CSELECT), ANY, A, B},
    {BOTH(CMOV), ANY, A, B},
    {BOTH(AND), A, B, ZERO},
    {BOTH(OR), A, ONE, B},
    {BOTH(XOR), A, NOT_B, B},
    {BOTH(ANDN2), B, ZERO, A},
    {BOTH(ORN2), B, A, ONE},
    {BOTH(NAND), A, NOT_B, ONE},
    {BOTH(NOR), A, ZERO, NOT_B},
    {BOTH(XNOR), A, B, NOT_B},
    {BOTH(AND_SAVEEXEC), A, B, ZERO},
    {BOTH(OR_SAVEEXEC), A, ONE, B},
    {BOTH(XOR_SAVEEXEC), A, NOT_B, B},
    {BOTH(ANDN2_SAVEEXEC), B, ZERO, A},
    {BOTH(ORN2_SAVEEXEC), B, A, ONE},
    {BOTH(ANDN1_SAVEEXEC), A, ZERO, B},
    {BOTH(ANDN2_WREXEC), B, ZERO, A},
#undef BOTH
};

typedef struct Assignment {
    uint32_t mask;
    LaneSet value;
} Assignment;

typedef struct Effect {
    Registers reads, changes, live_after, live_before;
    unsigned count;
    Assignment assignments[2]; /* the other masks that it changes get any bit */
    unsigned scc_mask;         /* SCC says whether this mask has a lane, afterwards; or AMD_OFF */
} Effect;

struct Masks {
    const AmdCode *code;
    LaneSets *sets;
    Effect *effects;
};

static bool is_mask(const AmdCode *code, unsigned operand)
{
    return operand <= AMD_EXEC && operand != AMD_NULL && operand % (code->wave_size / 32) == 0;
}

static LaneSet operand_lanes(const Masks *masks, Effect *effect, unsigned operand, unsigned index)
{
    if (operand == AMD_ZERO || operand == AMD_NULL)
        return NO_LANE;
    if (operand == AMD_MINUS_ONE)
        return EVERY_LANE;
    if (!is_mask(masks->code, operand))
        return lanes_with(masks->sets, UNKNOWN + 1 + index);
    amd_add_registers(&effect->reads, operand, 1);
    return lanes_with(masks->sets, operand);
}

static void assign(const Masks *masks, Effect *effect, unsigned mask, LaneSet value)
{
    if (is_mask(masks->code, mask) && (!effect->count || effect->assignments[0].mask != mask))
        effect->assignments[effect->count++] = (Assignment){mask, value};
}

static void describe_logic(const Masks *masks, const AmdInstr *instr, const struct Logic *row, Effect *effect)
{
    LaneSets *sets = masks->sets;
    bool sets_exec = amd_ops[instr->op].flags & AMD_WRITES_EXEC;
    LaneSet terms[] = {[ZERO] = NO_LANE,
                       [ONE] = EVERY_LANE,
                       [A] = operand_lanes(masks, effect, instr->src[0], 0),
                       [B] = operand_lanes(masks, effect, sets_exec ? AMD_EXEC : instr->src[1], 1),
                       [ANY] = lanes_with(sets, UNKNOWN)};
    terms[NOT_B] = lanes_without(sets, EVERY_LANE, terms[B]);
    LaneSet value = lanes_select(sets, terms[row->condition], terms[row->then], terms[row->otherwise]);
    bool saves_exec = sets_exec && row->op32 != AMD_S_ANDN2_WREXEC_B32;
    if (sets_exec)
        assign(masks, effect, AMD_EXEC, value);
    assign(masks, effect, instr->dst[0], saves_exec ? terms[B] : value);
    if (amd_ops[instr->op].flags & AMD_WRITES_SCC && effect->count)
        effect->scc_mask = effect->assignments[0].mask;
}

static void describe(const Masks *masks, const Decoded *decoded, unsigned scc_mask, Effect *effect)
{
    const AmdInstr *instr = &decoded->instr;
    unsigned dwords = masks->code->wave_size / 32;
    for (unsigned code = 0; (code = amd_next_register(&decoded->writes, code)) < AMD_VGPR; code++)
        amd_add_registers(&effect->changes, code - code % dwords, 1);
    bool keeps_scc_mask = scc_mask != AMD_OFF && !(amd_ops[instr->op].flags & AMD_WRITES_SCC) &&
                          !has_register(&effect->changes, scc_mask);
    effect->scc_mask = keeps_scc_mask ? scc_mask : AMD_OFF;
    if (amd_is_vector_compare(instr->op)) {
        LaneSet value =
            lanes_and(masks->sets, lanes_with(masks->sets, AMD_EXEC), lanes_with(masks->sets, UNKNOWN));
        assign(masks, effect, instr->dst[0], value);
        if (amd_ops[instr->op].flags & AMD_WRITES_EXEC)
            assign(masks, effect, AMD_EXEC, value);
    }
    for (const struct Logic *row = logic; row != logic + COUNT_OF(logic); row++)
        if (instr->op == (dwords == 1 ? row->op32 : row->op64))
            describe_logic(masks, instr, row, effect);
}

static bool changes_live_mask(const Effect *effect)
{
    return (effect->changes.words[0] & effect->live_after.words[0]) ||
           (effect->changes.words[1] & effect->live_after.words[1]);
}

/* Returns whether anything changed. */
static bool sweep_liveness(Masks *masks)
{
    const Paths *paths = &masks->code->paths;
    bool changed = false;
    for (uint32_t at = paths->count; at--;) {
        Effect *effect = &masks->effects[at];
        for (const Edge *edge = paths->edges[at]; edge; edge = edge->sibling)
            for (unsigned i = 0; i < 2 && edge->to < paths->count; i++)
                effect->live_after.words[i] |= masks->effects[edge->to].live_before.words[i];
        Registers live = {0};
        for (unsigned i = 0; i < 2; i++) {
            live.words[i] = effect->live_after.words[i] & ~effect->changes.words[i];
            live.words[i] |= changes_live_mask(effect) ? effect->reads.words[i] : 0;
        }
        amd_add_registers(&live, AMD_EXEC, 1);
        changed |= memcmp(&live, &effect->live_before, sizeof(live)) != 0;
        effect->live_before = live;
    }
    return changed;
}

Masks *amd_find_masks(AmdCode *code)
{
    const Paths *paths = &code->paths;
    Masks *masks = NEW(paths->arena, Masks);
    *masks = (Masks){code, paths->sets, NEW_ARRAY(paths->arena, Effect, paths->count)};
    bool *is_target = NEW_ARRAY(paths->arena, bool, paths->count);
    for (uint32_t at = 0; at < paths->count; at++)
        for (const Edge *edge = paths->edges[at]; edge; edge = edge->sibling)
            if (edge->kind == EDGE_TAKEN && edge->to < paths->count)
                is_target[edge->to] = true;
    for (uint32_t at = 0; at < paths->count; at++) {
        unsigned scc_mask = at && !is_target[at] ? masks->effects[at - 1].scc_mask : AMD_OFF;
        describe(masks, &code->instrs[at], scc_mask, &masks->effects[at]);
    }
    while (sweep_liveness(masks)) {
    }
    return masks;
}

static LaneSet all_of(LaneSets *sets, const Registers *variables, const Registers *except)
{
    LaneSet all = EVERY_LANE;
    for (unsigned mask = 0; (mask = amd_next_register(variables, mask)) != AMD_OFF; mask++)
        if (!has_register(except, mask))
            all = lanes_and(sets, all, lanes_with(sets, mask));
    return all;
}

/* The assignments from `index` on take effect at once: all read the old masks, of which `kept` survive. */
static LaneSet image(LaneSets *sets, const Effect *effect, unsigned index, LaneSet lanes, LaneSet kept)
{
    if (index == effect->count)
        return lanes_project(sets, lanes, kept);
    Assignment assignment = effect->assignments[index];
    if (!has_register(&effect->live_after, assignment.mask))
        return image(sets, effect, index + 1, lanes, kept);
    LaneSet set = image(sets, effect, index + 1, lanes_and(sets, lanes, assignment.value), kept);
    LaneSet clear = image(sets, effect, index + 1, lanes_without(sets, lanes, assignment.value), kept);
    return lanes_select(sets, lanes_with(sets, assignment.mask), set, clear);
}

void amd_step_masks(const Masks *masks, Walk *walk, uint32_t at)
{
    const Effect *effect = &masks->effects[at];
    if (!changes_live_mask(effect))
        return;
    LaneSet kept = all_of(masks->sets, &effect->live_after, &effect->changes);
    FOR_PENDING (pending, walk)
        pending->lanes = image(masks->sets, effect, 0, pending->lanes, kept);
    for (uint32_t i = 0; i < walk->started.count; i++)
        walk->started.items[i].lanes = image(masks->sets, effect, 0, walk->started.items[i].lanes, kept);
}

/* The lanes of the mask that the branch tests, if it is empty on this edge as `is_empty` asks. */
static LaneSet tested_lanes(const Masks *masks, const Edge *edge, bool is_empty)
{
    const Effect *effect = &masks->effects[edge->from];
    AmdOp op = masks->code->instrs[edge->from].instr.op;
    unsigned mask = AMD_OFF;
    if (op == AMD_S_CBRANCH_EXECZ || op == AMD_S_CBRANCH_EXECNZ)
        mask = AMD_EXEC;
    else if (op == AMD_S_CBRANCH_SCC0 || op == AMD_S_CBRANCH_SCC1)
        mask = effect->scc_mask;
    bool branches_if_empty = op == AMD_S_CBRANCH_EXECZ || op == AMD_S_CBRANCH_SCC0;
    if (mask == AMD_OFF || !has_register(&effect->live_after, mask) ||
        (branches_if_empty == (edge->kind == EDGE_TAKEN)) != is_empty)
        return NO_LANE;
    return lanes_with(masks->sets, mask);
}

LaneSet amd_lanes_proven(const Masks *masks, const Edge *edge)
{
    return tested_lanes(masks, edge, false);
}

void amd_follow_masks(const Masks *masks, Walk *walk, const Edge *edge)
{
    LaneSet absent = tested_lanes(masks, edge, true);
    LaneSet kept = all_of(masks->sets, &masks->effects[edge->to].live_before, &(Registers){0});
    FOR_PENDING (pending, walk)
        pending->lanes = lanes_project(masks->sets, lanes_without(masks->sets, pending->lanes, absent), kept);
}
