/* The toy machine's description, and its evaluator. */
#include "toy_machine.h"

#include "codegen/regalloc/pieces.h"

static const OpInfo ops[] = {
    {"mix", NULL, "salt", OP_PURE, 0},         {"mix_clobbering", NULL, "salt", OP_PURE, 1U << TOY_FLAG},
    {"fetch_word", NULL, "salt", OP_READS, 0}, {"store_word", NULL, "salt", OP_WRITES, 0},
    {"branch", NULL, "", OP_TERMINATOR, 0},
};

static const RegisterClass classes[] = {
    {0},
    {"full", 0, 2, 2, 0, false},
    {"half", 0, 1, 1, 96, false},
    {"scalar", 1, 2, 8, 0, false},
    {"flag", 0, 2, 2, 0, true},
};

static const MachineInfo machine = {
    .ops = ops,
    .op_count = COUNT_OF(ops),
    .classes = classes,
    .class_count = COUNT_OF(classes),
    .file_cfg = {CFG_LOGICAL, CFG_LINEAR},
};

static unsigned register_budget(const Shader *shader, unsigned file, unsigned demand)
{
    return MIN(demand, shader->options->max_regs[file] * 2);
}

static Timing timing(const Shader *shader, const Instr *instr)
{
    (void)shader;
    return (Timing){1 + instr->src_count / 3, LATENCY_BY_READER};
}

static unsigned latency(const Shader *shader, const Instr *producer, const Instr *consumer, unsigned src)
{
    (void)shader;
    return producer->op == TOY_LOAD ? 50 : consumer->op == TOY_BRANCH ? 6 : 3 - MIN(src, 2);
}

static const Family family = {
    .machine = &machine,
    .files = {{.half_class = TOY_HALF, .full_class = TOY_FULL, .widest_move = 2},
              {.extra_start = 212,
               .extra_units = 4,
               .full_class = TOY_SCALAR,
               .widest_move = 4,
               .round_robin = true}},
    .register_budget = register_budget,
    .timing = timing,
    .latency = latency,
};

const Target toy_target = {.name = "toy", .family = &family};

enum { MOST_UNITS = 32, MOST_BLOCKS_RUN = 400 };

typedef struct Machine {
    Shader *shader;
    uint16_t (*values)[MOST_UNITS];
    uint16_t registers[MAX_REGISTER_FILES + 1][MAX_FILE_UNITS]; /* the last is the flag's */
    uint16_t *slots[MAX_REGISTER_FILES];
    uint64_t memory;
} Machine;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 31;
}

static uint16_t *register_at(Machine *m, unsigned cls, unsigned reg)
{
    return &m->registers[classes[cls].pinned ? MAX_REGISTER_FILES : classes[cls].file][reg];
}

static uint16_t read_unit(Machine *m, const Src *src, unsigned unit)
{
    if (src->kind == SRC_CONSTANT)
        return (uint16_t)(src->constant >> 16 * unit);
    if (src->kind == SRC_REGISTER)
        return register_at(m, src->cls, src->reg)[unit];
    return src->value ? m->values[src->value->id][unit] : 0;
}

static uint16_t *storage(Machine *m, const Value *dest)
{
    return m->shader->allocated ? register_at(m, dest->cls, dest->reg) : m->values[dest->id];
}

static void run_mix(Machine *m, const Instr *instr)
{
    uint64_t hash = instr->imm.words[0];
    /* As in hardware, an early-clobber destination is spoilt before the sources are read. */
    IR_FOR_DESTS (dest, instr) {
        if (dest->flags & VALUE_EARLY_CLOBBER)
            memset(storage(m, dest), 0x55, ir_units(dest) * sizeof(uint16_t));
    }
    IR_FOR_SRCS (src, instr) {
        for (unsigned unit = 0; unit < src->units; unit++)
            hash = mix(hash, read_unit(m, src, unit));
    }
    if (instr->op == TOY_LOAD || instr->op == TOY_STORE)
        hash = mix(hash, m->memory);
    if (instr->op == TOY_STORE)
        m->memory = hash;
    if (instr->op == TOY_MIX_CLOBBERING)
        *register_at(m, TOY_FLAG, 0) = (uint16_t)hash;
    IR_FOR_DESTS (dest, instr) {
        for (unsigned unit = 0; unit < ir_units(dest); unit++)
            storage(m, dest)[unit] = (uint16_t)(hash = mix(hash, unit));
    }
}

static void run_instr(Machine *m, const Instr *instr)
{
    uint16_t read[2][MOST_UNITS];
    if (is_copy_like(instr)) {
        for (Piece piece = {0}; next_piece(instr, &piece);) {
            for (unsigned unit = 0; unit < piece.units; unit++)
                storage(m, piece.to)[piece.to_offset + unit] =
                    read_unit(m, piece.from, piece.from_offset + unit);
        }
    } else if (instr->op == IR_MOVE || instr->op == IR_SWAP) {
        for (unsigned i = 0; i < instr->src_count; i++) {
            for (unsigned unit = 0; unit < instr->srcs->units; unit++)
                read[i][unit] = read_unit(m, &instr->srcs[i], unit);
        }
        for (unsigned i = 0; i < instr->dest_count; i++)
            memcpy(storage(m, &instr->dests[i]), read[instr->dest_count - 1 - i],
                   instr->srcs->units * sizeof(uint16_t));
    } else if (instr->op == IR_SPILL) {
        for (unsigned unit = 0; unit < instr->srcs->units; unit++)
            m->slots[classes[instr->srcs->cls].file][instr->imm.words[0] + unit] =
                read_unit(m, instr->srcs, unit);
    } else if (instr->op == IR_RELOAD) {
        memcpy(storage(m, instr->dests), &m->slots[classes[instr->dests->cls].file][instr->imm.words[0]],
               ir_units(instr->dests) * sizeof(uint16_t));
    } else if (instr->op != IR_PHI) {
        run_mix(m, instr);
    }
}

static void take_edge(Machine *m, const Block *from, Block *to)
{
    uint32_t edge = ir_pred_index(to, CFG_LINEAR, from);
    uint16_t incoming[64][MOST_UNITS];
    unsigned count = 0;
    IR_FOR_PHIS (phi, to) {
        for (unsigned unit = 0; unit < ir_units(phi->dests); unit++)
            incoming[count][unit] = read_unit(m, &phi->srcs[edge], unit);
        count++;
    }
    count = 0;
    IR_FOR_PHIS (phi, to)
        memcpy(storage(m, phi->dests), incoming[count++], ir_units(phi->dests) * sizeof(uint16_t));
}

uint64_t toy_trace(Shader *shader, uint64_t seed)
{
    Arena *arena = &shader->context->scratch;
    Machine *m = NEW(arena, Machine);
    m->shader = shader;
    m->values = arena_zeroed(arena, sizeof(*m->values) * shader->value_count);
    for (unsigned file = 0; file < MAX_REGISTER_FILES; file++)
        m->slots[file] = NEW_ARRAY(arena, uint16_t, shader->file_use[file].slots);
    Block *block = shader->first;
    for (unsigned count = 0; block && count < MOST_BLOCKS_RUN; count++) {
        IR_FOR_INSTRS (instr, block)
            run_instr(m, instr);
        Block *const *succs = block->edges[CFG_LINEAR].succs;
        Block *next = succs[succs[1] && mix(seed, count) % 8 > 2];
        if (next)
            take_edge(m, block, next);
        block = next;
    }
    return m->memory;
}
