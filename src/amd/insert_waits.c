/* Inserts s_waitcnt before whatever needs the result of a load, or the registers of an export.
 *
 * One walk in block order. The accesses in flight are a list, each with the number of later ones that its
 * counter is sure to retire after it; where paths meet, the lists are joined. No load that starts inside a
 * loop is left in flight over its back edge, so a header never has to be visited twice. */
#include "amd/machine.h"

typedef enum Counter { COUNTER_VM, COUNTER_LGKM, COUNTER_EXP, COUNTER_COUNT } Counter;

/* Accesses that a barrier waits for, besides loads. */
enum { PENDING_STORE = 1, PENDING_LDS_STORE = 2 };
enum { MAX_EXPCNT = 7, REGISTER_CODES = AMD_OFF };

typedef struct Flight {
    uint16_t first, count; /* operand codes */
    uint8_t counter;
    bool unordered; /* only a count of zero shows that it is done */
    uint8_t later;
    uint32_t block; /* where it started */
} Flight;

typedef struct State {
    VEC(Flight) flights;
    unsigned pending;
} State;

typedef struct Waiter {
    Shader *shader;
    const AmdChip *chip;
    Arena *arena;
    State now;
    uint64_t busy[REGISTER_CODES / 64];
    uint8_t limits[COUNTER_COUNT];
} Waiter;

typedef struct Wait {
    uint8_t counts[COUNTER_COUNT];
    bool stores;
} Wait;

static const Wait NO_WAIT = {{AMD_NO_WAIT, AMD_NO_WAIT, AMD_NO_WAIT}, false};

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
static void need_registers(const Waiter *w, Wait *wait, unsigned first, unsigned count, bool writes)
{
    bool busy = false;
    for (unsigned i = 0; i < count; i++)
        busy |= bitset_has(w->busy, first + i);
    for (unsigned i = 0; busy && i < w->now.flights.count; i++) {
        const Flight *flight = &w->now.flights.items[i];
        if (flight->first < first + count && first < (unsigned)flight->first + flight->count &&
            (writes || flight->counter != COUNTER_EXP))
            need(wait, flight);
    }
}

static void need_operands(const Waiter *w, Wait *wait, const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src_is_register(src))
            need_registers(w, wait, amd_register_code(w->shader, src->cls, src->reg),
                           src->units / DWORD_UNITS, false);
    IR_FOR_DESTS (dest, instr)
        need_registers(w, wait, amd_register_code(w->shader, dest->cls, dest->reg),
                       ir_units(dest) / DWORD_UNITS, true);
    if (amd_info(instr)->flags & AMD_WRITES_EXEC)
        need_registers(w, wait, AMD_EXEC, 1, true);
}

static void need_barrier(const Waiter *w, Wait *wait, unsigned spaces)
{
    for (unsigned i = 0; i < w->now.flights.count; i++) {
        const Flight *flight = &w->now.flights.items[i];
        if (flight->counter == COUNTER_VM
                ? spaces & SPACES_DEVICE
                : flight->counter == COUNTER_LGKM && !flight->unordered && spaces & SPACE_SHARED)
            need(wait, flight);
    }
    if (spaces & SPACE_SHARED && w->now.pending & PENDING_LDS_STORE)
        wait->counts[COUNTER_LGKM] = 0;
    if (spaces & SPACES_DEVICE && w->now.pending & PENDING_STORE) {
        wait->stores = w->chip->has_vscnt;
        wait->counts[COUNTER_VM] = w->chip->has_vscnt ? wait->counts[COUNTER_VM] : 0;
    }
}

static void emit_wait(Waiter *w, Instr *before, const Wait *wait)
{
    Emitter e = amd_emitter(w->shader, ir_before(before));
    e.flags = before->flags & INSTR_HEAD;
    if (wait->stores) {
        BUILD(&e, AMD_S_WAITCNT_VSCNT, register_operand(CLASS_SPECIAL, AMD_NULL, 1));
        w->now.pending &= ~PENDING_STORE;
    }
    const uint8_t *counts = wait->counts;
    if (!memcmp(counts, NO_WAIT.counts, COUNTER_COUNT))
        return;
    amd_build(&e, AMD_S_WAITCNT, NULL, 0)->imm[SALU_IMM] =
        amd_pack_wait(w->chip->gen, (AmdWait){counts[COUNTER_VM], counts[COUNTER_EXP], counts[COUNTER_LGKM]});
    w->now.pending &= ~((counts[COUNTER_LGKM] ? 0 : PENDING_LDS_STORE) |
                        (counts[COUNTER_VM] || w->chip->has_vscnt ? 0 : PENDING_STORE));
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

/* A count that the field cannot hold is rounded down, which only waits longer. */
static void count_one(Waiter *w, Counter counter)
{
    for (unsigned i = 0; i < w->now.flights.count; i++) {
        Flight *flight = &w->now.flights.items[i];
        flight->later += flight->counter == counter && flight->later + 1 < w->limits[counter];
    }
}

static void add_flight(Waiter *w, Flight flight)
{
    for (unsigned i = 0; i < w->now.flights.count; i++) {
        Flight *same = &w->now.flights.items[i];
        if (same->first == flight.first && same->count == flight.count && same->counter == flight.counter) {
            same->later = MIN(same->later, flight.later);
            same->unordered |= flight.unordered;
            same->block = MAX(same->block, flight.block);
            return;
        }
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
                               ir_units(dest) / DWORD_UNITS, counter, unordered, 0, instr->block->index});
}

/* Exports to different kinds of target finish in any order. */
static void start_export(Waiter *w, const Instr *instr)
{
    IR_FOR_SRCS (src, instr)
        if (src_is_register(src))
            add_flight(w, (Flight){amd_register_code(w->shader, src->cls, src->reg), 1, COUNTER_EXP, true, 0,
                                   instr->block->index});
    add_flight(w, (Flight){AMD_EXEC, 1, COUNTER_EXP, true, 0, instr->block->index});
}

static void start_access(Waiter *w, const Instr *instr)
{
    const AmdOpInfo *info = amd_info(instr);
    bool stores = info->flags & AMD_STORES && instr->spaces != SPACE_SCRATCH;
    if (info->unit == AMD_UNIT_SMEM) {
        start_result(w, instr, COUNTER_LGKM, true);
    } else if (info->unit == AMD_UNIT_EXPORT) {
        start_export(w, instr);
    } else if (info->unit == AMD_UNIT_LDS) {
        start_result(w, instr, COUNTER_LGKM, false);
        w->now.pending |= stores ? PENDING_LDS_STORE : 0;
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

static void visit_block(Waiter *w, Block *block)
{
    const Block *next = block->edges[CFG_LINEAR].succs[0];
    IR_FOR_INSTRS (instr, block) {
        Wait wait = NO_WAIT;
        if (amd_op(instr) == AMD_MEMORY_BARRIER)
            need_barrier(w, &wait, instr->imm[0]);
        else if (w->now.flights.count)
            need_operands(w, &wait, instr);
        if (instr == block->last && next && next->index <= block->index)
            for (unsigned i = 0; i < w->now.flights.count; i++)
                if (w->now.flights.items[i].block >= next->index)
                    need(&wait, &w->now.flights.items[i]);
        if (memcmp(&wait, &NO_WAIT, sizeof(wait)))
            emit_wait(w, instr, &wait);
        if (amd_op(instr) == AMD_MEMORY_BARRIER)
            ir_remove(instr);
        else if (amd_info(instr)->unit == AMD_UNIT_SMEM || amd_info(instr)->unit >= AMD_UNIT_LDS)
            start_access(w, instr);
    }
}

/* What a loop may leave pending at its header: whatever it stores after its last barrier. */
static unsigned pending_from_loop(const Block *header, const Block *latch)
{
    unsigned pending = 0, open = PENDING_STORE | PENDING_LDS_STORE;
    for (const Block *block = latch; block != header->prev && open & ~pending; block = block->prev) {
        IR_FOR_INSTRS_REVERSE (instr, block) {
            if (amd_info(instr)->flags & AMD_STORES && instr->spaces != SPACE_SCRATCH)
                pending |= open & (instr->spaces == SPACE_SHARED ? PENDING_LDS_STORE : PENDING_STORE);
            else if (amd_op(instr) == AMD_MEMORY_BARRIER && block == latch)
                open &= ~((instr->imm[0] & SPACE_SHARED ? PENDING_LDS_STORE : 0) |
                          (instr->imm[0] & SPACES_DEVICE ? PENDING_STORE : 0));
        }
    }
    return pending;
}

static void insert_waits(Shader *shader)
{
    const AmdChip *chip = amd_chip(shader);
    Waiter w = {shader, chip, &shader->context->scratch,
                .limits = {chip->max_vmcnt, chip->max_lgkmcnt, MAX_EXPCNT}};
    State *exits = NEW_ARRAY(w.arena, State, shader->block_count);
    bool has_barrier = false;
    IR_FOR_BLOCKS (block, shader)
        IR_FOR_INSTRS (instr, block)
            has_barrier |= amd_op(instr) == AMD_MEMORY_BARRIER && instr->imm[0];
    IR_FOR_BLOCKS (block, shader) {
        w.now = (State){0};
        memset(w.busy, 0, sizeof(w.busy));
        const Edges *edges = &block->edges[CFG_LINEAR];
        for (unsigned i = 0; i < edges->preds.count; i++) {
            const Block *pred = edges->preds.items[i];
            const State *exit = &exits[pred->index];
            w.now.pending |= pred->index < block->index ? exit->pending
                             : has_barrier              ? pending_from_loop(block, pred)
                                                        : 0;
            for (unsigned j = 0; j < exit->flights.count; j++)
                add_flight(&w, exit->flights.items[j]);
        }
        visit_block(&w, block);
        exits[block->index] = w.now;
    }
}

const Pass amd_pass_insert_waits = {"amd-insert-waits", insert_waits, false};
