/* Inserts s_waitcnt before whatever needs the result of a load, or the registers of an export.
 *
 * One walk in block order. The accesses in flight are a list, each with the number of later ones that its
 * counter is sure to retire after it; where paths meet, the lists are joined. A loop that leaves
 * something in flight over its back edge is walked once more, knowing that; the back edge waits for any rest.
 */
#include "amd/build.h"

typedef enum Counter { COUNTER_VM, COUNTER_LGKM, COUNTER_EXP, COUNTER_COUNT } Counter;

/* What a barrier waits for, besides loads from device memory. */
enum { PENDING_STORE = 1, PENDING_LDS_ISSUE = 2, PENDING_LDS_END = 4 };
enum { JOIN_DISTANCE = 8, REGISTER_CODES = AMD_OFF };

typedef struct Flight {
    uint16_t first, count; /* operand codes */
    uint8_t counter;
    bool unordered; /* only a count of zero shows that it is done */
    uint8_t later;
    uint8_t unit; /* the results of one unit are written in order; 0 if it is not known */
} Flight;

typedef struct State {
    VEC(Flight) flights;
    unsigned pending;
    bool repeated; /* at a back edge: the loop has been walked again */
} State;

typedef struct Waiter {
    Shader *shader;
    const AmdChip *chip;
    Arena *arena;
    State now, *exits; /* by block index */
    bool has_barrier;
    unsigned lds_pending; /* what the barriers wait for of an LDS access */
    Instr *last_wait;     /* in this block, if nothing but exports has started since */
    unsigned since_wait;
    uint64_t busy[REGISTER_CODES / 64];
    uint8_t limits[COUNTER_COUNT];
} Waiter;

typedef struct Wait {
    uint8_t counts[COUNTER_COUNT];
    bool stores;
    bool lds_issued; /* from gfx10, LDS serves a compute unit in order: it is enough that the accesses have
                        left */
} Wait;

static const Wait NO_WAIT = {{AMD_NO_WAIT, AMD_NO_WAIT, AMD_NO_WAIT}, false, false};

static void mark_busy(Waiter *w, const Flight *flight)
{
    for (unsigned i = 0; i < flight->count; i++)
        bitset_add(w->busy, flight->first + i);
}

static void need(Wait *wait, const Flight *flight)
{
    wait->counts[flight->counter] = MIN(wait->counts[flight->counter], flight->unordered ? 0 : flight->later);
}

/* An export only reads its registers, so only a write has to wait for it. */
static void need_flights(const Waiter *w, Wait *wait, unsigned first, unsigned count, const Instr *writer)
{
    for (unsigned i = 0; i < w->now.flights.count; i++) {
        const Flight *flight = &w->now.flights.items[i];
        bool harmless = writer ? !flight->unordered && flight->unit && flight->unit == amd_info(writer)->unit
                               : flight->counter == COUNTER_EXP && flight->unordered;
        if (flight->first < first + count && first < (unsigned)flight->first + flight->count && !harmless)
            need(wait, flight);
    }
}

static inline void need_registers(const Waiter *w, Wait *wait, unsigned first, unsigned count,
                                  const Instr *writer)
{
    bool busy = false;
    for (unsigned i = 0; i < count; i++)
        busy |= bitset_has(w->busy, first + i);
    if (busy)
        need_flights(w, wait, first, count, writer);
}

static void need_operands(const Waiter *w, Wait *wait, const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src_is_register(src) && !is_kept_half(src))
            need_registers(w, wait, amd_register_code(w->shader, src->cls, src->reg),
                           src->units / DWORD_UNITS, NULL);
    IR_FOR_DESTS (dest, instr)
        need_registers(w, wait, amd_register_code(w->shader, dest->cls, dest->reg),
                       ir_units(dest) / DWORD_UNITS, instr);
    if (amd_info(instr)->flags & AMD_WRITES_EXEC)
        need_registers(w, wait, AMD_EXEC, 1, instr);
}

/* The order in which LDS accesses leave says nothing of their order against device memory. */
static unsigned lds_stage(const Waiter *w, unsigned spaces)
{
    if (spaces == SPACE_SHARED && amd_has_op(w->chip->gen, AMD_S_WAITCNT_DEPCTR))
        return PENDING_LDS_ISSUE;
    return spaces & SPACE_SHARED ? PENDING_LDS_END : 0;
}

static void need_barrier(const Waiter *w, Wait *wait, unsigned spaces)
{
    for (unsigned i = 0; i < w->now.flights.count && spaces & SPACES_DEVICE; i++)
        if (w->now.flights.items[i].counter == COUNTER_VM)
            need(wait, &w->now.flights.items[i]);
    if (lds_stage(w, spaces) == PENDING_LDS_ISSUE)
        wait->lds_issued = w->now.pending & PENDING_LDS_ISSUE;
    else if (w->now.pending & lds_stage(w, spaces))
        wait->counts[COUNTER_LGKM] = 0;
    if (spaces & SPACES_DEVICE && w->now.pending & PENDING_STORE) {
        wait->stores = w->chip->has_vscnt;
        wait->counts[COUNTER_VM] = w->chip->has_vscnt ? wait->counts[COUNTER_VM] : 0;
    }
}

static Wait read_wait(const Waiter *w, const Instr *instr)
{
    AmdWait counts = amd_unpack_wait(w->chip, amd_imm(instr)->salu.simm16);
    return (Wait){{[COUNTER_VM] = counts.counts[AMD_VMCNT],
                   [COUNTER_LGKM] = counts.counts[AMD_LGKMCNT],
                   [COUNTER_EXP] = counts.counts[AMD_EXPCNT]},
                  false,
                  false};
}

static void retire(Waiter *w, const Wait *wait)
{
    const uint8_t *counts = wait->counts;
    w->now.pending &= ~((counts[COUNTER_LGKM] && !wait->lds_issued ? 0 : PENDING_LDS_ISSUE) |
                        (counts[COUNTER_LGKM] ? 0 : PENDING_LDS_END) |
                        ((w->chip->has_vscnt ? wait->stores : !counts[COUNTER_VM]) ? PENDING_STORE : 0));
    memset(w->busy, 0, sizeof(w->busy));
    unsigned kept = 0;
    for (unsigned i = 0; i < w->now.flights.count; i++) {
        Flight flight = w->now.flights.items[i];
        if (counts[flight.counter] > (flight.unordered ? 0 : flight.later)) {
            w->now.flights.items[kept++] = flight;
            mark_busy(w, &flight);
        }
    }
    w->now.flights.count = kept;
}

/* Loads that went out together come back together, so one wait serves for the users of several. */
static bool may_join(const Waiter *w, const Instr *before, const Wait *wait)
{
    if (!w->last_wait || w->since_wait > JOIN_DISTANCE ||
        (wait->counts[COUNTER_EXP] != AMD_NO_WAIT && w->last_wait != before->prev))
        return false;
    return w->last_wait == before->prev || wait->counts[COUNTER_VM] == AMD_NO_WAIT ||
           read_wait(w, w->last_wait).counts[COUNTER_VM] != AMD_NO_WAIT;
}

static void emit_wait(Waiter *w, Instr *before, Wait wait)
{
    Emitter e = amd_emitter(w->shader, ir_before(before));
    e.flags = before->flags & INSTR_HEAD;
    bool exporting = bitset_has(w->busy, AMD_EXEC);
    retire(w, &wait);
    if (amd_info(before)->format == AMD_FORMAT_VINTERP && !exporting &&
        wait.counts[COUNTER_EXP] != AMD_NO_WAIT) {
        amd_imm(before)->vinterp.wait = AMD_MAX_EXPCNT - wait.counts[COUNTER_EXP];
        wait.counts[COUNTER_EXP] = AMD_NO_WAIT;
    }
    if (memcmp(wait.counts, NO_WAIT.counts, COUNTER_COUNT) != 0) {
        Wait earlier = NO_WAIT;
        if (may_join(w, before, &wait)) {
            earlier = read_wait(w, w->last_wait);
        } else {
            w->last_wait = amd_build(&e, AMD_S_WAITCNT, NULL, 0);
            w->since_wait = 0;
        }
        for (unsigned i = 0; i < COUNTER_COUNT; i++)
            wait.counts[i] = MIN(wait.counts[i], earlier.counts[i]);
        amd_imm(w->last_wait)->salu.simm16 = amd_pack_wait(
            w->chip,
            (AmdWait){{wait.counts[COUNTER_VM], wait.counts[COUNTER_EXP], wait.counts[COUNTER_LGKM]}});
    }
    if (wait.lds_issued)
        amd_imm(amd_build(&e, AMD_S_WAITCNT_DEPCTR, NULL, 0))->salu.simm16 = UINT16_MAX & ~AMD_DEPCTR_VM_VSRC;
    if (wait.stores)
        BUILD(&e, AMD_S_WAITCNT_VSCNT, register_operand(CLASS_SPECIAL, AMD_NULL, 1));
}

/* A count that the field cannot hold is rounded down, which only waits longer. */
static void count_one(Waiter *w, Counter counter)
{
    for (unsigned i = 0; i < w->now.flights.count; i++) {
        Flight *flight = &w->now.flights.items[i];
        flight->later += flight->counter == counter && flight->later + 1 < w->limits[counter];
    }
}

static Flight *find_flight(const State *state, const Flight *like)
{
    for (unsigned i = 0; i < state->flights.count; i++) {
        Flight *flight = &state->flights.items[i];
        if (flight->first == like->first && flight->count == like->count && flight->counter == like->counter)
            return flight;
    }
    return NULL;
}

static void add_flight(Waiter *w, Flight flight)
{
    Flight *same = bitset_has(w->busy, flight.first) ? find_flight(&w->now, &flight) : NULL;
    if (same) {
        same->later = MIN(same->later, flight.later);
        same->unordered |= flight.unordered;
        same->unit = same->unit == flight.unit ? flight.unit : 0;
        return;
    }
    PUSH(w->arena, w->now.flights, flight);
    mark_busy(w, &flight);
}

static void start_result(Waiter *w, const Instr *instr, Counter counter, bool unordered)
{
    const Value *dest = instr->dests;
    if (!unordered)
        count_one(w, counter);
    if (instr->dest_count)
        add_flight(w, (Flight){amd_register_code(w->shader, dest->cls, dest->reg),
                               ir_units(dest) / DWORD_UNITS, counter, unordered, 0, amd_info(instr)->unit});
}

/* Exports to different kinds of target finish in any order. */
static void start_export(Waiter *w, const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src_is_register(src))
            add_flight(
                w, (Flight){amd_register_code(w->shader, src->cls, src->reg), 1, COUNTER_EXP, true, 0, 0});
    add_flight(w, (Flight){AMD_EXEC, 1, COUNTER_EXP, true, 0, 0});
}

static void start_access(Waiter *w, const Instr *instr)
{
    const AmdOpInfo *info = amd_info(instr);
    bool stores = info->flags & AMD_STORES && instr->spaces != SPACE_SCRATCH;
    if (info->unit == AMD_UNIT_SMEM) {
        start_result(w, instr, COUNTER_LGKM, true);
    } else if (info->unit == AMD_UNIT_EXPORT) {
        start_export(w, instr);
    } else if (info->format == AMD_FORMAT_LDSDIR) {
        start_result(w, instr, COUNTER_EXP, false);
    } else if (info->unit == AMD_UNIT_LDS) {
        start_result(w, instr, COUNTER_LGKM, false);
        w->now.pending |= info->flags & (AMD_LOADS | AMD_STORES) ? w->lds_pending : 0;
    } else if (info->flags & (AMD_LOADS | AMD_STORES)) {
        /* A flat access counts twice, in no order. */
        bool is_flat = info->format == AMD_FORMAT_FLAT;
        if (instr->dest_count || !w->chip->has_vscnt)
            start_result(w, instr, COUNTER_VM, is_flat);
        if (is_flat)
            start_result(w, instr, COUNTER_LGKM, true);
        w->now.pending |= stores ? PENDING_STORE : 0;
    }
}

static void visit_instr(Waiter *w, Instr *instr)
{
    unsigned op = amd_op(instr);
    Wait wait = NO_WAIT;
    if (op == AMD_S_WAITCNT || op == AMD_S_WAITCNT_VSCNT || op == AMD_S_WAITCNT_DEPCTR) {
        wait = op == AMD_S_WAITCNT ? read_wait(w, instr) : wait;
        wait.stores = op == AMD_S_WAITCNT_VSCNT;
        wait.lds_issued = op == AMD_S_WAITCNT_DEPCTR;
        retire(w, &wait);
        w->last_wait = op == AMD_S_WAITCNT ? instr : NULL;
        w->since_wait = 0;
        return;
    }
    if (op == AMD_MEMORY_BARRIER)
        need_barrier(w, &wait, amd_imm(instr)->barrier.waited);
    else if (w->now.flights.count)
        need_operands(w, &wait, instr);
    if (memcmp(&wait, &NO_WAIT, sizeof(wait)) != 0)
        emit_wait(w, instr, wait);
    w->since_wait++;
    if (op == AMD_S_SENDMSG_RTN_B64) {
        start_result(w, instr, COUNTER_LGKM, true);
        w->last_wait = NULL;
    } else if (amd_info(instr)->unit == AMD_UNIT_SMEM || amd_info(instr)->unit >= AMD_UNIT_LDS) {
        start_access(w, instr);
        w->last_wait = amd_info(instr)->unit == AMD_UNIT_EXPORT ? w->last_wait : NULL;
    }
}

static void enter_block(Waiter *w, const Block *block)
{
    w->now = (State){.pending = 0};
    w->last_wait = NULL;
    memset(w->busy, 0, sizeof(w->busy));
    const Edges *edges = &block->edges[CFG_LINEAR];
    for (unsigned i = 0; i < edges->preds.count; i++) {
        const State *exit = &w->exits[edges->preds.items[i]->index];
        w->now.pending |= exit->pending;
        for (unsigned j = 0; j < exit->flights.count; j++)
            add_flight(w, exit->flights.items[j]);
    }
}

/* What the loop's header did not reckon with. */
static Wait uncovered(Waiter *w, const Block *header)
{
    State latch = w->now;
    enter_block(w, header);
    State known = w->now;
    w->now = latch;
    Wait wait = NO_WAIT;
    for (unsigned i = 0; i < latch.flights.count; i++) {
        const Flight *flight = &latch.flights.items[i], *same = find_flight(&known, flight);
        if (!same || same->later > flight->later || same->unordered < flight->unordered ||
            (same->unit && same->unit != flight->unit))
            need(&wait, flight);
    }
    return wait;
}

/* A wait for them inside a loop would hold up its LDS loads in every iteration. */
static void drain_scalar_loads(Waiter *w, Instr *before)
{
    Wait wait = NO_WAIT;
    for (unsigned i = 0; i < w->now.flights.count && w->shader->interface.shared_bytes; i++)
        if (w->now.flights.items[i].unit == AMD_UNIT_SMEM)
            need(&wait, &w->now.flights.items[i]);
    if (memcmp(&wait, &NO_WAIT, sizeof(wait)) != 0)
        emit_wait(w, before, wait);
}

/* Returns the block to visit next. */
static Block *leave_block(Waiter *w, Block *block)
{
    Block *header = block->edges[CFG_LINEAR].succs[0];
    State *exit = &w->exits[block->index];
    if (!header || header->index > block->index) {
        if (header && header->loop_depth > block->loop_depth)
            drain_scalar_loads(w, block->last);
        *exit = w->now;
        return block->next;
    }
    Wait wait = uncovered(w, header);
    bool is_covered = !memcmp(&wait, &NO_WAIT, sizeof(wait));
    if (!exit->repeated && (!is_covered || (w->has_barrier && w->now.pending))) {
        *exit = w->now;
        exit->repeated = true;
        return header;
    }
    if (w->has_barrier && w->now.pending & ~exit->pending) {
        need_barrier(w, &wait, SPACE_SHARED);
        need_barrier(w, &wait, SPACE_SHARED | SPACES_DEVICE);
    }
    if (memcmp(&wait, &NO_WAIT, sizeof(wait)) != 0)
        emit_wait(w, block->last, wait);
    return block->next;
}

static void insert_waits(Shader *shader)
{
    const AmdChip *chip = amd_chip(shader);
    Waiter w = {
        shader, chip, &shader->context->scratch,
        .limits = {amd_counter_limit(chip, AMD_VMCNT), amd_counter_limit(chip, AMD_LGKMCNT), AMD_MAX_EXPCNT}};
    w.exits = NEW_ARRAY(w.arena, State, shader->block_count);
    VEC(Instr *) barriers = {0};
    IR_FOR_BLOCKS (block, shader) {
        IR_FOR_INSTRS (instr, block) {
            if (amd_op(instr) == AMD_MEMORY_BARRIER) {
                PUSH(w.arena, barriers, instr);
                w.has_barrier |= amd_imm(instr)->barrier.waited != 0;
                w.lds_pending |= lds_stage(&w, amd_imm(instr)->barrier.waited);
            }
        }
    }
    for (Block *block = shader->first; block; block = leave_block(&w, block)) {
        enter_block(&w, block);
        IR_FOR_INSTRS (instr, block)
            visit_instr(&w, instr);
    }
    for (unsigned i = 0; i < barriers.count; i++)
        ir_remove(barriers.items[i]);
}

const Pass amd_pass_insert_waits = {"amd-insert-waits", insert_waits, false};
