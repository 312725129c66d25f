/* The state of a launch and of its waves. Private to this folder.
 *
 * Registers are kept in 16-bit units, so that a half and a full register that overlap share their history.
 * What is known of a unit is known per fiber: the two sides of a branch may use one register differently. */
#ifndef SHOAL_SIM_ADRENO_WAVE_H
#define SHOAL_SIM_ADRENO_WAVE_H

#include "sim/adreno/core.h"
#include "support/float_bits.h"

/* One operand in every lane; a half is zero-extended. */
typedef struct Vector {
    Lanes known[2]; /* where the low and the high 16 bits are initialized; the same for a half */
    uint32_t lanes[MAX_LANES];
} Vector;

static inline Lanes vector_known(const Vector *vector)
{
    return vector->known[0] & vector->known[1];
}

static inline void set_known(Vector *vector, Lanes lanes)
{
    vector->known[0] = vector->known[1] = lanes;
}

/* What may be outstanding on a unit. */
typedef enum Hazard {
    HAZARD_RESULT_SS,
    HAZARD_RESULT_SY,
    HAZARD_SCALAR_HALF, /* a result of the scalar ALU, which only it may use before (ss), at this width */
    HAZARD_SCALAR_FULL,
    HAZARD_READ_SS,     /* a late read */
    HAZARD_READ_EITHER, /* one that (sy) ends too */
    HAZARD_READ_SCALAR, /* one by the scalar ALU, which stays in order with itself */
    HAZARD_COUNT,
} Hazard;

enum {
    UNIT_SHARED = 2 * ADRENO_REG_SHARED,
    UNIT_A0 = 2 * ADRENO_REG_SHARED_END,
    UNIT_A1,
    UNIT_P0,
    UNIT_COUNT = UNIT_P0 + 4,
};

typedef struct Unit {
    Lanes known;
    Lanes fresh;         /* the lanes of the last write, if the ALU made it */
    uint64_t write_slot; /* the first slot after that write */
    uint32_t writer;
    bool written_half;
    uint8_t hazards; /* a bit for each Hazard whose entries below count */
    uint32_t cause[HAZARD_COUNT];
    Lanes pending[HAZARD_COUNT];
} Unit;

static inline uint64_t read_integer(const void *bytes, unsigned size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

typedef struct Parked {
    uint32_t pc;
    Lanes lanes;
} Parked;

enum { MAX_ALIASES = 16 };

typedef struct Alias {
    AdrenoOperand name;
    Vector value;
} Alias;

/* Workgroup or private memory, with a flag for each initialized byte. */
typedef struct Storage {
    uint8_t *bytes, *known;
    uint32_t size;
} Storage;

struct Code {
    const ChipModel *chip;
    ShaderConfig config;
    AdrenoInstr *instrs;
    uint32_t words, occupancy, wave_count;
};

struct ShaderCore {
    Device *device;
    Machine *machine;
    const ChipModel *chip;
    const ShaderConfig *state;
    const AdrenoInstr *code;
    uint32_t code_words, occupancy;
    bool preamble_done;
    Wave *before_preamble; /* the wave that runs it, as it was at shps */
    Storage shared;
    Wave **waves;
    uint32_t wave_count;
};

typedef enum Predication { PREDICATION_OFF, PREDICATION_TRUE, PREDICATION_FALSE } Predication;
typedef enum WaveStatus { WAVE_RUNNING, WAVE_AT_BARRIER, WAVE_ENDED } WaveStatus;

/* Cycles of the model in timing.c. */
typedef struct Clock {
    uint64_t issue, now, ss_done, sy_done;
} Clock;

struct Wave {
    ShaderCore *machine;
    Storage private_memory; /* `size` bytes for each fiber */
    /* All from here to `units` starts as zero. */
    const AdrenoInstr *instr; /* NULL before the first */
    uint32_t pc, next_pc;
    WaveStatus status;
    uint64_t slot;
    Lanes running, active; /* not parked; and of those, not predicated off */
    Lanes helpers, absent; /* fragments: fibers that write no memory; and ones not launched or retired */
    Predication predication;
    Lanes predicate;
    Parked parked[MAX_BRANCH_STACK + 1]; /* the lowest address last */
    uint32_t parked_count;
    bool is_scalar; /* the instruction is for the scalar ALU */
    bool awaits_ul; /* a0.x has been written, and (ul) has not released it */
    bool in_preamble, has_killed, varyings_released;
    uint32_t consts_wait; /* the sync flags still owed */
    uint32_t alias_count, aliases_promised;
    uint16_t hazard_units[UNIT_COUNT]; /* those with any hazard */
    uint32_t hazard_unit_count;
    Clock clock;
    FragmentBatch *batch;
    Unit units[UNIT_COUNT];
    uint32_t rows[UNIT_COUNT / 2][MAX_LANES]; /* two units each; a shared register fills its row */
    Alias aliases[MAX_ALIASES];
};

/* The one lane in which a scalar result is worked out. Some fiber is always running. */
static inline Lanes scalar_lane(const Wave *wave)
{
    return lane_bit(first_lane(wave->active ? wave->active : wave->running));
}

static inline bool is_half(AdrenoOperand operand)
{
    return operand.modifiers & ADRENO_MOD_HALF;
}

static inline bool is_shared(AdrenoOperand operand)
{
    return operand.kind == ADRENO_OPERAND_REGISTER && operand.value >= ADRENO_REG_SHARED &&
           operand.value < ADRENO_REG_SHARED_END;
}

static inline bool is_per_fiber(AdrenoOperand operand)
{
    return operand.kind == ADRENO_OPERAND_RELATIVE ||
           (operand.kind == ADRENO_OPERAND_REGISTER && !is_shared(operand));
}

static inline uint32_t type_bytes(AdrenoType type)
{
    if (type == ADRENO_TYPE_U8 || type == ADRENO_TYPE_U8_32)
        return 1;
    return adreno_type_is_half(type) ? 2 : 4;
}

/* A later component of a vector. */
static inline AdrenoOperand component(AdrenoOperand operand, uint32_t index)
{
    operand.value +=
        operand.kind == ADRENO_OPERAND_REGISTER && operand.value == ADRENO_REG_NONE ? 0 : (int32_t)index;
    return operand;
}

/* rules.c: what can be seen without running. Returns NULL, or the rule that word `pc` breaks. */
const char *broken_rule(const ShaderCore *machine, uint32_t pc, bool in_early_preamble);
bool is_scalar_instr(const ChipModel *chip, const AdrenoInstr *instr);

/* registers.c. `step` is how many slots into the instruction the access comes. */
void wave_read(Wave *wave, AdrenoOperand operand, Lanes lanes, unsigned step, Vector *value);
/* For what steers an access or a branch: it must be initialized in every lane that is not a helper. */
void wave_read_known(Wave *wave, AdrenoOperand operand, Lanes lanes, const char *use, Vector *value);
void wave_require_known(const Wave *wave, Lanes known, Lanes lanes, const char *use);
void wave_write(Wave *wave, AdrenoOperand operand, Lanes lanes, unsigned step, const Vector *value);
/* Records that `count` components stay in use until a sync flag. */
void wave_hold(Wave *wave, AdrenoOperand operand, uint32_t count, Hazard hazard);
/* Writes the components in `mask` of the result of category 5 or 6, which a sync flag must then wait for. */
void wave_deliver(Wave *wave, unsigned mask, const Vector *results);
void wave_sync(Wave *wave, uint32_t flags);
/* Takes from `wave` whatever it does not have in common with `before`. */
void wave_forget_changes(Wave *wave, const Wave *before);

/* One instruction each: alu.c, move.c, load_store.c, sample.c, cross_lane.c. */
void execute_alu(Wave *wave);
void execute_move(Wave *wave);
void execute_memory(Wave *wave);
void execute_texture(Wave *wave);
void execute_alias(Wave *wave);
void execute_cross_lane(Wave *wave);

/* Arithmetic shared between those. Denormals read and round to zero. */
double float_operand(uint32_t bits, bool half);
uint32_t float_result(double value, bool half, Rounding rounding);
void require_whole_quads(const Wave *wave);
Lanes whole_quads(Lanes lanes);

/* flow.c: runs until the wave ends, meets a barrier, or has had its turn. */
void wave_run(Wave *wave);

/* timing.c */
void clock_issue(Wave *wave);
void clock_prefetch(Wave *wave, const Prefetch *prefetch);
void clock_finish(const Wave *wave);

#endif
