/* Joining merge sets. Only a value that dominates another can be live where that one is defined, so the
 * interference test is of such pairs. It finds them without walking the larger set's dominance forest, which
 * would make a long chain of phis quadratic: members are in program order, each with the furthest point that
 * it or an earlier one lives to, and a search finds those whose span meets that of the other set's member. */
#include "codegen/regalloc/merge_sets.h"

#include "ir/liveness.h"

enum {
    /* Budgets that keep the cost linear. A copy that they leave often still costs nothing, because the
     * allocator hands a dying source's register on. */
    MOST_PAIRS_TRIED = 512,
    MOST_MEMBERS_SHIFTED = 512,
    MOST_USES_SEARCHED = 256,
    MOST_COPIES_FOLLOWED = 16,
    /* A set grows past this many units only by holding a value that wide. */
    WIDEST_CHAIN = 32,
};

typedef struct Merger {
    Shader *shader;
    Arena *arena;
    Membership *of;
    const uint64_t *wanted; /* the values whose liveness may be asked for */
    const Liveness *live;
    uint32_t *last_use; /* by value: the greatest index of a user */
    uint32_t *horizon;  /* by value: no instruction after this index finds it live */
} Merger;

/* One step back, or NULL if the unit is not a copy of another value's. */
static const Value *copied_from(const Value *value, unsigned *unit, const Src **leaf)
{
    *leaf = NULL;
    if (!is_copy_like(value->def))
        return NULL;
    Piece piece = {0};
    while (next_piece(value->def, &piece)) {
        if (piece.to == value && *unit - piece.to_offset < piece.units) {
            *leaf = piece.from->value ? NULL : piece.from;
            *unit = *unit - piece.to_offset + piece.from_offset;
            return piece.from->value;
        }
    }
    return NULL;
}

const Value *unit_origin(const Value *value, unsigned *unit, const Src **leaf)
{
    for (const Value *from; (from = copied_from(value, unit, leaf));)
        value = from;
    return value;
}

static const Value *near_origin(const Value *value, unsigned *unit)
{
    for (unsigned i = 0; i < MOST_COPIES_FOLLOWED; i++) {
        const Src *leaf;
        unsigned from_unit = *unit;
        const Value *from = copied_from(value, &from_unit, &leaf);
        if (!from)
            break;
        value = from;
        *unit = from_unit;
    }
    return value;
}

static bool agree_where_they_overlap(const Value *a, int a_offset, const Value *b, int b_offset)
{
    int end = MIN(a_offset + (int)merge_units(a), b_offset + (int)merge_units(b));
    if (!is_copy_like(a->def) && !is_copy_like(b->def))
        return false;
    for (int at = MAX(a_offset, b_offset); at < end; at++) {
        unsigned a_unit = (unsigned)(at - a_offset);
        unsigned b_unit = (unsigned)(at - b_offset);
        if (near_origin(a, &a_unit) != near_origin(b, &b_unit) || a_unit != b_unit)
            return false;
    }
    return true;
}

/* Whether `a`, which dominates `b`, is still needed when `b` is written. The pieces of a copy-like
 * instruction are written one by one, so its sources count as needed. */
static bool is_live_at(const Merger *m, const Value *a, const Value *b, Cfg cfg)
{
    const Instr *def = b->def;
    if (a->def == def || liveness_is_live_out(m->live, def->block, a->id, cfg))
        return true;
    uint32_t first = def->index + !(b->flags & VALUE_EARLY_CLOBBER || is_copy_like(def));
    uint32_t last = m->last_use[a->id];
    if (last < first || last <= def->block->last->index)
        return last >= first;
    unsigned searched = 0;
    IR_FOR_USES (use, a) {
        if ((use->user->block == def->block && use->user->index >= first) || ++searched > MOST_USES_SEARCHED)
            return true;
    }
    return false;
}

/* How many members are defined at or before `index`. */
static uint32_t members_up_to(const MergeSet *set, uint32_t index)
{
    uint32_t low = 0;
    for (uint32_t high = set->members.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (set->members.items[middle].index <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool conflict(const Merger *m, const Value *a, int a_offset, const Value *b, int b_offset, Cfg cfg)
{
    if (a_offset >= b_offset + (int)merge_units(b) || b_offset >= a_offset + (int)merge_units(a))
        return false;
    const Value *first = a->def->index <= b->def->index ? a : b;
    const Value *second = first == a ? b : a;
    return m->horizon[first->id] >= second->def->index &&
           ir_dominates(first->def->block, second->def->block, cfg) && is_live_at(m, first, second, cfg) &&
           !agree_where_they_overlap(a, a_offset, b, b_offset);
}

static void measure_lives(Merger *m)
{
    Shader *shader = m->shader;
    m->live = liveness_of_values(shader, m->wanted);
    m->horizon = RAW_ARRAY(m->arena, uint32_t, shader->value_count);
    memcpy(m->horizon, m->last_use, shader->value_count * sizeof(uint32_t));
    IR_FOR_BLOCKS (block, shader) {
        uint32_t reach = block->first->index;
        for (Cfg cfg = CFG_LOGICAL; cfg < CFG_COUNT; cfg++) {
            for (uint32_t i = 0; i < block->edges[cfg].preds.count; i++)
                reach = MAX(reach, block->edges[cfg].preds.items[i]->last->index);
        }
        const LiveSet *live_in = &m->live->live_in[block->index];
        for (uint32_t i = 0; i < live_in->count; i++)
            m->horizon[live_in->items[i]] = MAX(m->horizon[live_in->items[i]], reach);
    }
}

/* With `other` moved by `shift`. Past the budget, the answer is yes. */
static bool interfere(Merger *m, MergeSet *set, const MergeSet *other, int shift, Cfg cfg)
{
    if (!m->live)
        measure_lives(m);
    Member *members = set->members.items;
    for (; set->measured < set->members.count; set->measured++) {
        uint32_t horizon = m->horizon[members[set->measured].value->id];
        members[set->measured].horizon =
            set->measured ? MAX(horizon, members[set->measured - 1].horizon) : horizon;
    }
    uint32_t tried = 0;
    for (uint32_t k = 0; k < other->members.count; k++) {
        const Value *b = other->members.items[k].value;
        for (uint32_t i = members_up_to(set, m->horizon[b->id]);
             i-- && members[i].horizon >= b->def->index;) {
            const Value *a = members[i].value;
            if (++tried > MOST_PAIRS_TRIED ||
                conflict(m, a, m->of[a->id].offset, b, m->of[b->id].offset + shift, cfg))
                return true;
        }
    }
    return false;
}

static MergeSet *set_of(Merger *m, Value *value)
{
    Membership *membership = &m->of[value->id];
    if (!membership->set) {
        const MachineInfo *machine = m->shader->machine;
        MergeSet *set = membership->set = NEW(m->arena, MergeSet);
        PUSH(m->arena, set->members, (Member){value, value->def->index, 0});
        set->high = (int32_t)merge_units(value);
        set->align = (uint16_t)(machine ? ir_class_align(&machine->classes[value->cls], ir_units(value)) : 2);
    }
    return membership->set;
}

static void absorb(Merger *m, MergeSet *set, const MergeSet *other, int shift)
{
    uint32_t own = set->members.count;
    for (uint32_t i = 0; i < other->members.count; i++) {
        Membership *membership = &m->of[other->members.items[i].value->id];
        *membership = (Membership){set, membership->offset + shift};
        PUSH(m->arena, set->members, other->members.items[i]);
    }
    Member *members = set->members.items;
    for (uint32_t theirs = other->members.count, at = set->members.count; theirs;) {
        bool own_is_later = own && members[own - 1].index > other->members.items[theirs - 1].index;
        members[--at] = own_is_later ? members[--own] : other->members.items[--theirs];
    }
    set->measured = MIN(set->measured, own);
    set->is_one_vector = false;
    set->low = MIN(set->low, other->low + shift);
    set->high = MAX(set->high, other->high + shift);
    if (other->align > set->align) {
        set->align = other->align;
        set->anchor = other->anchor + shift;
    }
}

static bool fit_together(const MergeSet *a, const MergeSet *b, int shift)
{
    int width = MAX(a->high, b->high + shift) - MIN(a->low, b->low + shift);
    return b->members.count <= MOST_PAIRS_TRIED &&
           a->members.count - members_up_to(a, b->members.items->index) <= MOST_MEMBERS_SHIFTED &&
           (a->anchor - b->anchor - shift) % MIN(a->align, b->align) == 0 &&
           width <= MAX(WIDEST_CHAIN, MAX(a->high - a->low, b->high - b->low));
}

/* Puts unit 0 of `b` at unit `offset` of `a`. */
static void join(Merger *m, Value *a, Value *b, int offset, bool is_safe)
{
    MergeSet *large = set_of(m, a);
    MergeSet *small = set_of(m, b);
    int shift = m->of[a->id].offset + offset - m->of[b->id].offset;
    if (large->members.count < small->members.count) {
        large = small;
        small = m->of[a->id].set;
        shift = -shift;
    }
    if (large != small && (is_safe || (fit_together(large, small, shift) &&
                                       !interfere(m, large, small, shift, ir_value_cfg(m->shader, a)))))
        absorb(m, large, small, shift);
}

/* Of generic values. */
static bool may_share(const Value *from, const Value *to)
{
    return !((from->flags ^ to->flags) & VALUE_DIVERGENT) && from->def->op != IR_CONST &&
           from->def->op != IR_UNDEF;
}

/* A collect that only gathers a run of one vector's components again needs no test. */
static bool joins_own_vector(Merger *m, const Instr *collect)
{
    Value *first = ir_src(collect, 0);
    MergeSet *set = first ? m->of[first->id].set : NULL;
    if (!set || !set->is_one_vector || m->of[collect->dests->id].set || !first->cls)
        return false;
    for (Piece piece = {0}; next_piece(collect, &piece);) {
        const Membership *of = piece.from->value ? &m->of[piece.from->value->id] : NULL;
        if (!of || of->set != set || of->offset != m->of[first->id].offset + (int)piece.to_offset)
            return false;
    }
    if (!fit_together(set, set_of(m, ir_dest(collect)), m->of[first->id].offset))
        return false;
    absorb(m, set, m->of[collect->dests->id].set, m->of[first->id].offset);
    set->is_one_vector = true;
    return true;
}

static void coalesce_pieces(Merger *m, const Instr *instr)
{
    const Src *only_use = instr->op == IR_COPY ? instr->dests->uses : NULL;
    if (only_use && only_use->flags & SRC_FIXED)
        return; /* its source may have to be somewhere else at the same time */
    if (instr->op == IR_COLLECT && joins_own_vector(m, instr))
        return;
    /* A vector that stands alone can only agree with its own components. */
    bool is_safe = instr->op == IR_SPLIT && !m->of[ir_src(instr, 0)->id].set;
    for (Piece piece = {0}; next_piece(instr, &piece);) {
        Value *from = piece.from->value;
        is_safe = is_safe && !m->of[piece.to->id].set && piece.from_offset % 2 == 0 &&
                  set_of(m, piece.to)->align == 2 && set_of(m, from)->align >= 2;
        if (from && (from->cls || may_share(from, piece.to)))
            join(m, piece.to, from, (int)piece.to_offset - (int)piece.from_offset, is_safe);
    }
    if (is_safe)
        m->of[ir_src(instr, 0)->id].set->is_one_vector = true;
}

typedef VEC(Instr *) InstrList;

static void want_operands(uint64_t *wanted, const Instr *instr)
{
    IR_FOR_DESTS (dest, instr)
        bitset_add(wanted, dest->id);
    IR_FOR_SRCS (src, instr) {
        if (src->value)
            bitset_add(wanted, src->value->id);
    }
}

Membership *find_merge_sets(Shader *shader, bool coalesce)
{
    Arena *arena = &shader->context->scratch;
    Merger m = {.shader = shader, .arena = arena};
    m.of = NEW_ARRAY(arena, Membership, shader->value_count);
    m.last_use = NEW_ARRAY(arena, uint32_t, shader->value_count);
    uint64_t *wanted = bitset_new(arena, shader->value_count);
    InstrList phis = {0};
    InstrList copies = {0};
    ir_find_dominators(shader, CFG_LOGICAL);
    ir_find_dominators(shader, CFG_LINEAR);

    uint32_t index = 0;
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            instr->index = ++index;
            IR_FOR_DESTS (dest, instr)
                m.last_use[dest->id] = index;
            if (instr->op == IR_PHI) {
                PUSH(arena, phis, instr);
                want_operands(wanted, instr);
                continue;
            }
            IR_FOR_SRCS (src, instr) {
                if (!src->value)
                    continue;
                m.last_use[src->value->id] = index;
                if (src->flags & SRC_TIED && !shader->machine->classes[src->cls].pinned) {
                    bitset_add(wanted, instr->dests->id);
                    join(&m, instr->dests, src->value, 0, true);
                }
            }
            if (is_copy_like(instr)) {
                PUSH(arena, copies, instr);
                want_operands(wanted, instr);
            }
        }
    }
    for (uint32_t i = 0; i < phis.count; i++) {
        IR_FOR_SRCS (src, phis.items[i]) {
            m.last_use[src->value->id] = src->value->def->block->last->index;
            join(&m, phis.items[i]->dests, src->value, 0, true);
        }
    }
    if (!coalesce || !copies.count)
        return m.of;

    m.wanted = wanted;
    static const IrOp order[] = {IR_SPLIT, IR_COPY, IR_COLLECT};
    for (unsigned o = 0; o < COUNT_OF(order); o++) {
        for (uint32_t i = 0; i < copies.count; i++) {
            if (copies.items[i]->op == order[o])
                coalesce_pieces(&m, copies.items[i]);
        }
    }
    return m.of;
}
