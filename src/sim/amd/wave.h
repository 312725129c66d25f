/* The state of the simulated machine, and what its parts call in one another.
 *
 * Every bit of a register, of LDS and of scratch has a shadow bit that says whether it is undefined. An
 * instruction takes effect at once; what the hardware would still be doing is kept apart, in the wave's
 * `waits` and `hazards`, and only ever stops the run. */
#ifndef SHOAL_SIM_AMD_WAVE_H
#define SHOAL_SIM_AMD_WAVE_H

#include "amd/isa/instr.h"
#include "sim/amd/amd_sim.h"
#include "sim/amd/wave_config.h"
#include "support/bits.h"
#include "support/formats.h"

enum { LANES = 64, SCALAR_REGISTERS = 128, REGISTER_CODES = AMD_OFF };

#define FOR_LANES(lane, mask)                                                                                \
    for (uint64_t left_ = (mask), lane; left_ && (lane = lowest_bit(left_), true); left_ &= left_ - 1)

typedef struct Word {
    uint32_t value, undefined;
} Word;

typedef struct Bits {
    uint64_t value, undefined;
} Bits;

typedef struct RegisterRange {
    uint16_t first, count; /* operand codes */
    bool is_mask;
} RegisterRange;

typedef struct Wave Wave;

/* A decoded instruction that has passed the checks which need no state. */
typedef struct DecodedInstr {
    AmdInstr instr;
    const AmdOpInfo *info;
    void (*execute)(Wave *wave);
    uint32_t offset, bytes;
    /* The registers that it names or implies, but for SCC and a vector instruction's use of EXEC. */
    RegisterRange reads[AMD_MAX_ADDRESSES + AMD_MAX_SRCS], writes[3];
    uint8_t read_count, write_count;
} DecodedInstr;

struct AmdsimCode {
    const uint8_t *bytes;
    uint32_t size, counts[5];
    DecodedInstr **steps; /* by word; decoded when first reached */
    /* Before gfx10, VCC and FLAT_SCRATCH take the top of the allocation if the code uses them. */
    uint32_t sgprs_named, sgprs_reserved;
};

/* Operations of one queue complete in order, but for scalar loads. */
typedef enum Queue {
    QUEUE_LOAD, /* and stores, on a chip without vscnt */
    QUEUE_STORE,
    QUEUE_LDS,
    QUEUE_SCALAR,
    QUEUE_COLOR,
    QUEUE_POSITION,
    QUEUE_PARAMETER,
    QUEUE_LDS_PARAMETER,
    QUEUE_COUNT,
} Queue;

/* Registers that an operation has yet to write or, if it is an export, to read. */
typedef struct PendingAccess {
    const DecodedInstr *step;
    RegisterRange range;
    Queue queue;
    uint64_t ticket, lanes;
} PendingAccess;

enum { QUEUE_DEPTH = 64, MAX_PENDING = 2 * QUEUE_DEPTH + SCALAR_REGISTERS + 128 };

typedef struct Waits {
    uint64_t issued[QUEUE_COUNT], done[QUEUE_COUNT]; /* tickets count from 1 */
    uint64_t lds_sent; /* in CU mode: these have reached the LDS, which serves all waves in order */
    uint64_t lds_done_at_barrier, lds_issued_at_barrier;
    uint16_t users[REGISTER_CODES]; /* how many of `pending` cover each register */
    uint32_t count;
} Waits;

/* A set of scalar registers. */
typedef struct ScalarSet {
    uint64_t words[SCALAR_REGISTERS / 64];
} ScalarSet;

typedef struct Hazards {
    uint32_t clause_left;
    const DecodedInstr *clause_first;
    /* Before gfx10 `now` counts wait states, and from gfx11 vector ALU instructions. Times count from 1. */
    uint64_t now, valu_wrote[REGISTER_CODES];
    uint64_t salu_wrote_m0, set_register[64];
    bool vccz_is_stale;
    /* gfx1010 */
    ScalarSet read_by_load, read_by_store, read_by_lds, read_by_smem;
    bool after_cmpx, exec_read_by_scalar;
    uint8_t accessed, accessed_before_branch;
    /* gfx11 */
    uint64_t valu_used[AMD_MAX_VGPRS], trans_number[AMD_MAX_VGPRS];
    uint64_t trans_count, last_trans, valu_drained, exec_writes[8];
    uint64_t memory_used[AMD_MAX_VGPRS], memory_drained; /* in `now` */
    uint64_t memory_ticket[AMD_MAX_VGPRS];
    uint8_t memory_queue[AMD_MAX_VGPRS];
    ScalarSet read_as_mask, mask_written_by_salu, mask_written_by_valu;
} Hazards;

typedef enum Pipe { PIPE_VALU, PIPE_TRANS, PIPE_SCALAR, PIPE_LDS, PIPE_MEMORY, PIPE_EXPORT, PIPE_COUNT } Pipe;

typedef struct Timing {
    uint64_t now, ready[REGISTER_CODES];
    uint64_t free[PIPE_COUNT], busy[PIPE_COUNT];
    uint64_t completion[QUEUE_COUNT][QUEUE_DEPTH]; /* by ticket */
    uint32_t delayed; /* a bit for each coming instruction that an s_delay_alu covers */
} Timing;

typedef enum WaveState { WAVE_RUNNING, WAVE_AT_BARRIER, WAVE_ENDED } WaveState;

typedef struct Machine Machine;

struct Wave {
    Machine *machine;
    const AmdChip *chip;
    uint32_t index, size;
    WaveState state;
    uint32_t pc;
    const DecodedInstr *step, *previous;
    uint64_t exec;          /* as the current instruction found it */
    bool is_between_halves; /* of a load */
    uint32_t mode;
    Word scc;
    Word sgprs[SCALAR_REGISTERS], flat_scratch[2];
    Word (*vgprs)[LANES];
    uint32_t undefined_before_xor[LANES]; /* of the last VGPR that another was xored into */
    PendingAccess *pending;
    Waits waits;
    Hazards hazards;
    Timing timing;
};

typedef struct LdsWriter {
    uint32_t wave;
    uint64_t ticket;
} LdsWriter;

/* The dwords of a region of memory that vector instructions have changed during the launch. */
typedef struct Changes {
    uint64_t address, size;
    uint64_t *dwords;
} Changes;

typedef struct Graphics Graphics;
typedef struct Launcher Launcher;

/* One launch. */
struct Machine {
    Device *device;
    AmdsimCode *code;
    const WaveConfig *config;
    const Launcher *launcher;
    uint64_t code_address;
    Wave *waves;
    uint32_t wave_count;
    uint8_t *lds, *lds_undefined;
    LdsWriter *lds_writers; /* by dword */
    uint64_t scratch_address, scratch_per_wave;
    uint8_t *scratch_undefined;
    uint64_t ring_address, ring_bytes; /* the attribute ring */
    uint8_t *ring;
    VEC(Changes) changes;
    const DecodedInstr *stale_load; /* the last scalar load that met a change */
    uint64_t helper_lanes;
    Graphics *graphics;
};

/* wave.c */
_Noreturn void amdsim_fault(const Wave *wave, Fault fault, const char *format, ...) PRINTF_LIKE(3, 4);
/* The text of another instruction, for a message. */
const char *amdsim_describe(const Wave *wave, const DecodedInstr *step);
/* Leaves every register undefined but for EXEC. */
void amdsim_wave_reset(Wave *wave, uint64_t exec);
void amdsim_run_waves(Machine *machine);
/* A scalar register or a constant. */
Bits amdsim_read_scalar(const Wave *wave, unsigned code, AmdType type);
void amdsim_write_scalar(Wave *wave, unsigned code, AmdType type, Bits bits);
/* The value, or a fault that calls it `role`. */
uint64_t amdsim_require_defined(const Wave *wave, Bits bits, const char *role);
void amdsim_read_descriptor(const Wave *wave, unsigned code, unsigned count, uint32_t *words);

static inline Word *vgpr(const Wave *wave, unsigned code)
{
    return wave->vgprs[code - AMD_VGPR];
}

static inline Bits word_bits(Word word)
{
    return (Bits){word.value, word.undefined};
}

static inline Bits pair_bits(Word low, Word high)
{
    return (Bits){low.value | (uint64_t)high.value << 32, low.undefined | (uint64_t)high.undefined << 32};
}

static inline Word defined(uint32_t value)
{
    return (Word){value, 0};
}

/* Registers are named by their operand codes. */
static inline Word get_sgpr(const Wave *wave, unsigned code)
{
    return wave->sgprs[code];
}

static inline void set_sgpr(Wave *wave, unsigned code, Word word)
{
    wave->sgprs[code] = word;
}

static inline Word get_vgpr(const Wave *wave, unsigned code, unsigned lane)
{
    return vgpr(wave, code)[lane];
}

static inline void set_vgpr(Wave *wave, unsigned code, unsigned lane, Word word)
{
    vgpr(wave, code)[lane] = word;
}

/* Gives `lanes` defined values. The other values may be read, and are ignored. */
static inline void amdsim_set_lanes(Wave *wave, unsigned code, uint64_t lanes, const uint32_t values[LANES])
{
    FOR_LANES (lane, lanes)
        set_vgpr(wave, code, lane, defined(values[lane]));
}

static inline bool has_pending_stores(const Wave *wave)
{
    return wave->waits.done[QUEUE_STORE] != wave->waits.issued[QUEUE_STORE];
}

static inline Bits read_lane(const Wave *wave, unsigned code, unsigned dwords, unsigned lane)
{
    return pair_bits(vgpr(wave, code)[lane], dwords > 1 ? vgpr(wave, code + 1)[lane] : defined(0));
}

/* Up to four bytes. Like the devices, the host is little-endian. */
static inline uint32_t get_bytes(const uint8_t *bytes, unsigned size)
{
    uint32_t value = 0;
    if (size == 4)
        memcpy(&value, bytes, 4);
    else
        memcpy(&value, bytes, size);
    return value;
}

static inline void put_bytes(uint8_t *bytes, unsigned size, uint32_t value)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

/* Replaces the bits of `mask`. */
static inline void merge_word(Word *word, Word from, uint32_t mask)
{
    word->value = (word->value & ~mask) | (from.value & mask);
    word->undefined = (word->undefined & ~mask) | (from.undefined & mask);
}

static inline bool range_has(RegisterRange range, unsigned code)
{
    return code - range.first < range.count;
}

static inline bool is_vector_memory(const DecodedInstr *step)
{
    return step->info->unit == AMD_UNIT_VMEM || step->info->unit == AMD_UNIT_SAMPLE;
}

/* steps.c */
const DecodedInstr *amdsim_fetch_step(Wave *wave);

/* waits.c */
Queue amdsim_queue_of(const Wave *wave, const DecodedInstr *step); /* QUEUE_COUNT for none */
void amdsim_check_waits(Wave *wave);
void amdsim_check_read(Wave *wave, RegisterRange range, uint64_t lanes);
void amdsim_issue_operation(Wave *wave);
void amdsim_wait_for(Wave *wave, Queue queue, unsigned outstanding);
void amdsim_execute_waitcnt(Wave *wave);

/* hazards.c */
void amdsim_check_hazards(Wave *wave);

/* timing.c */
void amdsim_time_step(Wave *wave);
void amdsim_time_wait(Wave *wave, Queue queue, uint64_t ticket);
/* One clock for all waves, though each is timed alone. */
uint64_t amdsim_real_time(const Wave *wave);
/* Adds a workgroup's or a batch's cycles to the device's statistics. */
void amdsim_time_waves(Machine *machine);

/* The instructions. */
void amdsim_execute_scalar(Wave *wave);
void amdsim_execute_control(Wave *wave);
void amdsim_execute_vector(Wave *wave);
void amdsim_execute_cross_lane(Wave *wave);
void amdsim_execute_scalar_memory(Wave *wave);
void amdsim_execute_buffer(Wave *wave);
void amdsim_execute_flat(Wave *wave);
void amdsim_execute_lds(Wave *wave);
void amdsim_execute_image(Wave *wave);
void amdsim_execute_interpolation(Wave *wave);
void amdsim_execute_export(Wave *wave);
void amdsim_send_message(Wave *wave);

/* cross_lane.c: the source that DPP applies to, and the lane whose value it gives to `lane`, or -1. */
unsigned amdsim_dpp_operand(const Wave *wave, const AmdInstr *instr);
int amdsim_dpp_source(const Wave *wave, const AmdInstr *instr, unsigned lane);

/* access.c */
/* Global or scratch memory, up to four bytes. */
Word amdsim_load_memory(Wave *wave, uint64_t address, unsigned size);
void amdsim_store_memory(Wave *wave, uint64_t address, unsigned size, Word word);
/* The scalar cache does not see what vector instructions write. */
void amdsim_note_change(Wave *wave, uint64_t address, unsigned size);
bool amdsim_is_changed(const Wave *wave, uint64_t address);
/* A fault if a helper lane is about to write memory that others see. */
void amdsim_check_helper_lanes(const Wave *wave);
/* What an atomic leaves in memory. */
uint64_t amdsim_atomic_result(AmdAccess access, unsigned bits, uint64_t old, uint64_t data,
                              uint64_t comparand);
/* Runs a lane's buffer, flat or image atomic on `bytes`, which is NULL when out of range. */
void amdsim_run_atomic(Wave *wave, unsigned lane, uint8_t *bytes);
/* For plain loads and stores: the bytes in each register, and one lane's part of register `index`. */
unsigned amdsim_access_bytes(const AmdOpInfo *info);
void amdsim_deliver_load(Wave *wave, unsigned lane, unsigned index, Word word);
Word amdsim_store_data(const Wave *wave, unsigned lane, unsigned code);
/* For formatted accesses, with or without 16-bit packing: a lane's nth component, 32 bits wide. */
void amdsim_deliver_component(Wave *wave, unsigned lane, unsigned index, Word word, bool is_integer);
uint32_t amdsim_component_data(const Wave *wave, unsigned lane, unsigned index, FormatType type);

/* dispatch.c: gives the stage its executor. */
void amdsim_attach_core(Device *device, const AmdChip *chip, const WaveConfig *config,
                        const Launcher *launcher, AmdsimCode *code, ShaderStage *stage);

/* The launch side. */
void amdsim_start_compute_wave(Wave *wave, const uint32_t id[3]);
void amdsim_run_vertices(Machine *machine, VertexBatch *batch);
void amdsim_run_fragments(Machine *machine, FragmentBatch *batch);
/* P0, P10 and P20 of the component that the current instruction names. */
void amdsim_read_parameter(const Wave *wave, uint32_t values[3]);

#endif
