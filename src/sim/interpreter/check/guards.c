/* Loads that an HLSL expression guards. Before HLSL 2021, and in glslang, ?:, && and || evaluate every
 * operand, and Direct3D makes that harmless. So a lane that discards a load is kept from making it.
 *
 *     t > 0 ? tile[t - 1] : 0        %c = ult 0, %t
 *                                    %x = load ...          only where %c is true
 *                                    %y = select %c, %x, 0 */
#include "sim/interpreter/check/check.h"

/* A value matters only where `condition` is `wanted`, and `outer` holds too. */
typedef struct Guard {
    const struct Guard *outer;
    const Value *condition;
    bool wanted;
} Guard;

typedef struct GuardSearch {
    Arena *arena;
    const Shader *shader;
    const Guard **of_values, **of_sites; /* by id, and by location */
    bool *has_load;                      /* by location */
} GuardSearch;

static const Guard *common_guard(const Guard *first, const Guard *second)
{
    const Guard *a = first, *b = second;
    for (; a != b; a = a->outer, b = b->outer) {
        if (!a || !b || a->condition != b->condition || a->wanted != b->wanted)
            return NULL;
    }
    return first;
}

static bool is_plain_load(const Instr *instr)
{
    return instr->op == IR_LOAD_LOCAL || instr->op == IR_TRACK_READ ||
           (instr->op == IR_LOAD && instr->spaces != SPACE_GLOBAL);
}

static bool share_a_line(const Shader *shader, const Instr *a, const Instr *b)
{
    const Location *lines = shader->locations.items;
    return a->block == b->block && a->location && b->location &&
           lines[a->location - 1].line == lines[b->location - 1].line;
}

static const Guard *guard_of_use(const GuardSearch *search, const Src *use)
{
    const Instr *user = use->user, *def = use->value->def;
    if (user->op == IR_CHECK_INDEX)
        return search->of_sites[user->location];
    if (!share_a_line(search->shader, def, user) || !user->dest_count || user->op == IR_PHI)
        return NULL;
    const Guard *outer = search->of_values[user->dests->id];
    uint32_t operand = (uint32_t)(use - user->srcs);
    Guard guard = {outer};
    if (user->op == IR_SELECT && operand)
        guard = (Guard){outer, ir_src(user, 0), operand == 1};
    else if ((user->op == IR_AND || user->op == IR_OR) && user->dests->type.bits == 1)
        guard = (Guard){outer, ir_src(user, 1 - operand), user->op == IR_AND};
    if (!guard.condition || guard.condition->def->index >= def->index)
        return outer;
    return memcpy(NEW(search->arena, Guard), &guard, sizeof(guard));
}

/* All of an instruction's results get the guard that their uses have in common. */
static void find_guard(const GuardSearch *search, const Instr *instr)
{
    bool is_load = is_plain_load(instr), is_first = true;
    if (!is_load && !ir_op_is(instr->op, OP_EVALUATES | OP_REGROUPS))
        return;
    const Guard *guard = NULL;
    IR_FOR_DESTS (dest, instr) {
        IR_FOR_USES (use, dest) {
            const Guard *own = guard_of_use(search, use);
            guard = is_first ? own : common_guard(guard, own);
            is_first = false;
        }
    }
    IR_FOR_DESTS (dest, instr)
        search->of_values[dest->id] = guard;
    if (!is_load || is_first)
        return;
    const Guard **site = &search->of_sites[instr->location];
    *site = search->has_load[instr->location] ? common_guard(*site, guard) : guard;
    search->has_load[instr->location] = true;
}

const Guard **find_guards(Arena *arena, const Shader *shader)
{
    if (!shader->probes || !shader->probes->is_hlsl)
        return NULL;
    uint32_t sites = shader->locations.count + 1;
    GuardSearch search = {arena, shader, NEW_ARRAY(arena, const Guard *, shader->value_count),
                          NEW_ARRAY(arena, const Guard *, sites), NEW_ARRAY(arena, bool, sites)};
    IR_FOR_BLOCKS_REVERSE (block, shader)
        IR_FOR_INSTRS_REVERSE (instr, block)
            find_guard(&search, instr);
    return search.of_sites;
}

Lanes discarding_lanes(const IrWave *wave, const Instr *instr)
{
    const Guard **guards = check_of(wave)->shader->guards;
    Lanes lanes = 0;
    for (const Guard *guard = guards ? guards[instr->location] : NULL; guard; guard = guard->outer) {
        if (guard->condition->def->index >= instr->index)
            continue;
        const LaneCell *conditions = cells_of(wave, guard->condition);
        FOR_ACTIVE (lane, wave)
            lanes |= (Lanes)((conditions[lane].bits & 1) != guard->wanted) << lane;
    }
    return lanes;
}
