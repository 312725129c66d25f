/* Runs a wave: fetches, syncs, counts slots and follows branches.
 *
 * There are no mask registers. Where fibers part, those bound for the later address are parked there, and the
 * lowest address always runs first. The hardware wakes parked fibers only at a (jp), and remembers only as
 * many places as the launch state asks for. */
#include "sim/adreno/wave.h"

/* A wave gives way after this many instructions, so that one that waits on another's store gets it. */
enum { TURN_LENGTH = 4096 };

static void update_active(Wave *wave)
{
    Lanes enabled = wave->predication == PREDICATION_TRUE ? wave->predicate : ~wave->predicate;
    wave->active = wave->predication == PREDICATION_OFF ? wave->running : wave->running & enabled;
}

static void park(Wave *wave, uint32_t pc, Lanes lanes)
{
    uint32_t at = wave->parked_count;
    while (at && wave->parked[at - 1].pc < pc)
        at--;
    if (at && wave->parked[at - 1].pc == pc) {
        wave->parked[at - 1].lanes |= lanes;
        return;
    }
    if (wave->parked_count >= wave->machine->state->branch_stack)
        wave_fault(wave, FAULT_CODE, "fibers are parked at more places than the branch stack of %u holds",
                   wave->machine->state->branch_stack);
    memmove(&wave->parked[at + 1], &wave->parked[at], (wave->parked_count++ - at) * sizeof(Parked));
    wave->parked[at] = (Parked){pc, lanes};
}

static uint32_t lowest_parked(const Wave *wave)
{
    return wave->parked_count ? wave->parked[wave->parked_count - 1].pc : UINT32_MAX;
}

static void branch(Wave *wave, Lanes taken)
{
    uint32_t target = wave->pc + (uint32_t)wave->instr->offset;
    Lanes staying = wave->running & ~taken;
    if (wave->predication != PREDICATION_OFF)
        wave_fault(wave, FAULT_CODE, "branches between predt or predf and prede");
    if (!taken || target == wave->next_pc)
        return;
    if (target <= wave->pc) {
        if (staying)
            park(wave, wave->next_pc, staying);
        wave->running = taken;
        wave->next_pc = target;
    } else if (staying || target > lowest_parked(wave)) {
        park(wave, target, taken);
        wave->running = staying;
    } else {
        wave->next_pc = target;
    }
}

static Lanes read_predicate(Wave *wave, AdrenoOperand operand, Lanes lanes)
{
    Vector value;
    Lanes set = 0;
    wave_read_known(wave, operand, lanes, "the predicate", &value);
    FOR_SPAN (lane, lanes)
        set |= value.lanes[lane] ? lane_bit(lane) : 0;
    return (operand.modifiers & ADRENO_MOD_NEG ? ~set : set) & lanes;
}

static void latch_predicate(Wave *wave)
{
    wave->predicate = read_predicate(wave, adreno_register(ADRENO_REG_P0, false), wave->running);
}

/* The fibers of the first group of eight that has any, except its last. */
static Lanes first_cluster_but_last(Lanes lanes)
{
    Lanes cluster = lanes & (Lanes)0xff << (first_lane(lanes) & (MAX_LANES - 8));
    return cluster ? cluster & ~lane_bit(end_lane(cluster) - 1) : 0;
}

/* (eq) retires the active fibers that only ever padded their quads. */
static void retire_padding(Wave *wave)
{
    for (uint32_t lane = 0; wave->batch && lane < wave->batch->count; lane++)
        wave->absent |= wave->batch->fragments[lane].coverage ? 0 : lane_bit(lane) & wave->active;
    wave->running &= ~wave->absent;
}

static void execute_flow(Wave *wave)
{
    const AdrenoInstr *instr = wave->instr;
    Lanes active = wave->active;
    /* The second predicate of braa and brao matters only where the first does not decide. */
    Lanes first = instr->src[0].kind ? read_predicate(wave, instr->src[0], active) : 0;
    switch (instr->opcode) {
    case ADRENO_JUMP:
        branch(wave, active);
        break;
    case ADRENO_BR:
        branch(wave, first);
        break;
    case ADRENO_BRAA:
        branch(wave, read_predicate(wave, instr->src[1], first));
        break;
    case ADRENO_BRAO:
        branch(wave, first | read_predicate(wave, instr->src[1], active & ~first));
        break;
    case ADRENO_BANY:
        branch(wave, first ? active : 0);
        break;
    case ADRENO_BALL:
        branch(wave, first == active ? active : 0);
        break;
    case ADRENO_GETONE:
        branch(wave, active & (active - 1));
        break;
    case ADRENO_GETLAST:
        branch(wave, first_cluster_but_last(active));
        break;
    case ADRENO_SHPS:
        wave->in_preamble = !wave->machine->preamble_done;
        if (wave->in_preamble)
            *wave->machine->before_preamble = *wave;
        branch(wave, wave->in_preamble ? 0 : active);
        break;
    case ADRENO_SHPE:
        wave->in_preamble = false;
        wave->machine->preamble_done = true;
        /* Only one fiber ran the preamble, so the body may rely on no register that it changed. */
        wave_forget_changes(wave, wave->machine->before_preamble);
        break;
    case ADRENO_KILL:
        /* A killed fiber goes on as a helper. */
        wave->helpers |= first;
        wave->has_killed |= first != 0;
        FOR_LANES (lane, first)
            wave->batch->fragments[lane].discarded = true;
        break;
    case ADRENO_PREDT:
    case ADRENO_PREDF:
        latch_predicate(wave);
        wave->predication = instr->opcode == ADRENO_PREDT ? PREDICATION_TRUE : PREDICATION_FALSE;
        break;
    case ADRENO_PREDE:
        wave->predication = PREDICATION_OFF;
        break;
    case ADRENO_END:
        if (wave->parked_count || wave->predication != PREDICATION_OFF || wave->in_preamble)
            wave_fault(wave, FAULT_CODE,
                       "the wave ends with fibers parked or predicated, or in its preamble");
        wave->status = WAVE_ENDED;
        break;
    default:
        break;
    }
    if (instr->flags & ADRENO_FLAG_EQ)
        retire_padding(wave);
    if (!wave->running && wave->parked_count)
        wave->next_pc = lowest_parked(wave);
    update_active(wave);
}

static void execute(Wave *wave, const AdrenoOpcodeInfo *info)
{
    AdrenoOpcode opcode = wave->instr->opcode;
    bool crosses_lanes = info->format == ADRENO_FORMAT_SHUFFLE || opcode == ADRENO_GETFIBERID ||
                         (info->category == 5 && !(info->flags & ADRENO_OP_TEXTURE));
    if (info->category == 0)
        execute_flow(wave);
    else if (info->category == 1)
        execute_move(wave);
    else if (info->category <= 4)
        execute_alu(wave);
    else if (crosses_lanes)
        execute_cross_lane(wave);
    else if (info->category == 5)
        execute_texture(wave);
    else if (info->category == 6)
        execute_memory(wave);
    else if (info->format == ADRENO_FORMAT_ALIAS)
        execute_alias(wave);
    else if (opcode == ADRENO_BAR)
        wave->status = WAVE_AT_BARRIER;
}

/* The slots that an instruction gives to the results of earlier ones. */
static uint32_t delay_slots(const Wave *wave, const AdrenoOpcodeInfo *info)
{
    const AdrenoInstr *instr = wave->instr;
    switch (instr->opcode) {
    case ADRENO_JUMP:
    case ADRENO_BR:
    case ADRENO_BRAA:
    case ADRENO_BRAO:
        return 0;
    case ADRENO_SWZ:
    case ADRENO_GAT:
    case ADRENO_SCT:
        return MAX(info->dests, info->sources);
    default:
        if (info->category > 3)
            return 0;
        return wave->is_scalar ? instr->nop : adreno_slots(instr);
    }
}

static void wake_parked(Wave *wave)
{
    bool marked = wave->instr->flags & ADRENO_FLAG_JP;
    if (lowest_parked(wave) == wave->pc) {
        if (!marked)
            wave_fault(wave, FAULT_CODE, "fibers are parked here, and (jp) is missing");
        wave->running |= wave->parked[--wave->parked_count].lanes;
    }
    if (marked && wave->predication != PREDICATION_OFF)
        latch_predicate(wave);
    update_active(wave);
}

static void step(Wave *wave)
{
    ShaderCore *machine = wave->machine;
    if (wave->next_pc >= machine->code_words)
        wave_fault(wave, FAULT_CODE, "the wave runs off the end of the program");
    wave->pc = wave->next_pc++;
    const AdrenoInstr *instr = wave->instr = &machine->code[wave->pc];
    const AdrenoOpcodeInfo *info = &adreno_opcodes[instr->opcode];
    wave->is_scalar = is_scalar_instr(machine->chip, instr);
    device_step(machine->device);
    clock_issue(wave);
    if (instr->flags & (ADRENO_FLAG_SS | ADRENO_FLAG_SY))
        wave_sync(wave, instr->flags);

    wake_parked(wave);
    execute(wave, info);
    if (instr->flags & ADRENO_FLAG_UL) {
        wave->units[UNIT_A0].known &= ~wave->active;
        wave->awaits_ul = false;
    }
    wave->awaits_ul |= instr->dst[0].kind == ADRENO_OPERAND_REGISTER && instr->dst[0].value == ADRENO_REG_A0;
    wave->slot += delay_slots(wave, info);
}

void wave_run(Wave *wave)
{
    for (unsigned i = 0; i < TURN_LENGTH || wave->in_preamble; i++) {
        step(wave);
        if (wave->status != WAVE_RUNNING)
            return;
    }
}
