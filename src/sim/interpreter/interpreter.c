/* Control flow, and the executor. A wave walks the list of blocks with a mask of active lanes, and the waves
 * of a workgroup take turns from barrier to barrier. */
#include "sim/interpreter/wave.h"

#include "sim/fixed_function.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_INVOCATIONS = 1024 };

#define MAX_STATE_BYTES (UINT64_C(1) << 31)

void interpreter_fault(const IrWave *wave, const Instr *instr, Fault fault, const char *format, ...)
{
    const Shader *shader = wave->interpreter->shader;
    char message[256], line[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    if (instr->location)
        snprintf(line, sizeof(line), " at source line %u", shader->locations.items[instr->location - 1].line);
    device_fault(wave->interpreter->device, fault, "%s%s: %s", ir_generic_ops[instr->op].name, line, message);
}

uint64_t decisive_bits(const IrWave *wave, uint32_t lane, LaneCell cell)
{
    Analysis *analysis = wave->interpreter->analysis;
    if (cell.error > 0 && analysis)
        analysis->any_lost = analysis->lost[lane] = true;
    return cell.bits;
}

static void begin_analysis(Analysis *analysis)
{
    for (unsigned i = 0; i < MAX_LANES * SLOT_COUNT * 4; i++)
        analysis->output_errors[i / 4 / SLOT_COUNT][i / 4 % SLOT_COUNT][i % 4] = UNSPECIFIED;
}

/* Counts the uses of a value, unless one lies outside its block or in a phi. */
static bool count_local_uses(const Value *value, uint32_t *count)
{
    IR_FOR_USES (use, value) {
        if (use->user->block != value->def->block || use->user->op == IR_PHI)
            return false;
        ++*count;
    }
    return value->def->op != IR_PHI && value->type.count == 1;
}

/* Scalars that live within one block, which most do, share rows. */
static uint32_t assign_rows(Context *context, RowLayout *layout)
{
    uint32_t *uses_left = NEW_ARRAY(&context->scratch, uint32_t, layout->shader->value_count),
             constant_rows = 0;
    VEC(uint32_t) free_rows = {0};
    IR_FOR_BLOCKS (block, layout->shader) {
        uint32_t phi_rows = 0;
        IR_FOR_INSTRS (instr, block) {
            IR_FOR_DESTS (dest, instr) {
                bool constant = instr->op == IR_CONST || instr->op == IR_UNDEF;
                bool local = !constant && count_local_uses(dest, &uses_left[dest->id]);
                uint32_t *rows = constant ? &constant_rows : &layout->rows;
                uses_left[dest->id] *= local;
                phi_rows += instr->op == IR_PHI ? dest->type.count : 0;
                if (local && free_rows.count) {
                    layout->first_row[dest->id] = free_rows.items[--free_rows.count];
                } else {
                    layout->first_row[dest->id] = *rows | (constant ? CONSTANT_ROW : 0);
                    *rows += dest->type.count;
                }
            }
            IR_FOR_SRCS (src, instr)
                if (instr->op != IR_PHI && uses_left[src->value->id] && !--uses_left[src->value->id])
                    PUSH(&context->scratch, free_rows, layout->first_row[src->value->id]);
        }
        layout->phi_rows = MAX(layout->phi_rows, phi_rows);
    }
    return constant_rows;
}

static void fill_constant(const RowLayout *layout, const Instr *instr, uint32_t wave_size)
{
    Type type = instr->dests->type;
    LaneCell *cells =
        layout->constants + (size_t)(layout->first_row[instr->dests->id] & ~CONSTANT_ROW) * wave_size;
    for (uint32_t i = 0; i < type.count * wave_size; i++)
        cells[i] =
            instr->op == IR_UNDEF
                ? (LaneCell){0, UNSPECIFIED}
                : (LaneCell){ir_const_bits(instr->dests) >> i / wave_size * 16 & low_mask(type.bits), 0};
}

static RowLayout *lay_out(const Shader *shader, uint32_t wave_size)
{
    Context *context = shader->context;
    ArenaMark mark = arena_mark(&context->scratch);
    RowLayout *layout = NEW(&context->arena, RowLayout);
    layout->shader = shader;
    layout->first_row = NEW_ARRAY(&context->arena, uint32_t, shader->value_count);
    layout->constants =
        RAW_ARRAY(&context->arena, LaneCell, (size_t)assign_rows(context, layout) * wave_size);
    IR_FOR_BLOCKS (block, shader)
        IR_FOR_INSTRS (instr, block)
            if (instr->op == IR_CONST || instr->op == IR_UNDEF)
                fill_constant(layout, instr, wave_size);
    layout->first_scalar = NEW_ARRAY(&context->arena, uint32_t, shader->locals.count);
    for (uint32_t i = 0; i < shader->locals.count; i++) {
        layout->first_scalar[i] = layout->local_scalars;
        layout->local_scalars =
            (uint32_t)MIN((uint64_t)layout->local_scalars + shader->locals.items[i].length, UINT32_MAX);
    }
    arena_rewind(&context->scratch, mark);
    return layout;
}

static void activate(IrWave *wave, Lanes lanes)
{
    if (lanes == wave->active)
        return;
    wave->active = lanes;
    wave->lane_count = 0;
    for (unsigned half = 0; half < MAX_LANES; half += 64)
        for (uint64_t rest = (uint64_t)(lanes >> half); rest; rest &= rest - 1)
            wave->lanes[wave->lane_count++] = (uint8_t)(half + lowest_bit(rest));
}

/* Gives the phis of a block's successor their values in the active lanes, all at once. */
static void cross_edge(IrWave *wave, const Block *from)
{
    const Block *to = from->edges[CFG_LOGICAL].succs[0];
    uint32_t pred = ir_pred_index(to, CFG_LOGICAL, from);
    for (int writing = 0; writing < 2; writing++) {
        LaneCell *held = wave->interpreter->phi_cells;
        IR_FOR_PHIS (phi, to) {
            LaneCell *cells = cells_of(wave, writing ? phi->dests : ir_src(phi, pred));
            for (unsigned c = 0; c < phi->dests->type.count; c++, cells += wave->size, held += wave->size)
                FOR_ACTIVE (lane, wave)
                    *(writing ? &cells[lane] : &held[lane]) = writing ? held[lane] : cells[lane];
        }
    }
}

static Lanes lanes_where(const IrWave *wave, const Instr *branch)
{
    const LaneCell *condition = source_cells(wave, branch, 0);
    Lanes lanes = 0;
    FOR_ACTIVE (lane, wave)
        lanes |= (Lanes)decisive_bits(wave, lane, condition[lane]) << lane;
    return lanes;
}

/* Returns the next block with an active lane, or NULL at the end. */
static const Block *branch(IrWave *wave, const Instr *instr)
{
    if (instr->op == IR_END)
        return NULL;
    const Block *block = instr->block, *target = block->edges[CFG_LOGICAL].succs[0];
    const Construct *construct = target->construct;
    struct Divergence *state = &wave->constructs[construct ? construct->index : 0];
    if (instr->op == IR_IF) {
        Lanes taken = lanes_where(wave, instr);
        *state = (struct Divergence){wave->active, taken ? wave->active & ~taken : 0};
        activate(wave, taken ? taken : wave->active);
        return taken ? target : construct->second;
    }
    if (instr->op == IR_BREAK_IF) {
        Lanes leaving = lanes_where(wave, instr), staying = wave->active & ~leaving;
        if (leaving) {
            activate(wave, leaving);
            cross_edge(wave, target);
        }
        activate(wave, staying ? staying : state->entered);
        return staying ? block->edges[CFG_LOGICAL].succs[1] : construct->after;
    }
    cross_edge(wave, block);
    if (target->kind == BLOCK_HEADER && block == construct->before)
        state->entered = wave->active;
    if (target->kind != BLOCK_MERGE)
        return target;
    Lanes waiting = state->waiting;
    state->waiting = 0;
    activate(wave, waiting ? waiting : state->entered);
    return waiting ? construct->second : target;
}

static void execute(IrWave *wave, const Instr *instr)
{
    switch (instr->op) {
    case IR_DESCRIPTOR:
    case IR_BUFFER_SIZE:
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
    case IR_LOAD_LOCAL:
    case IR_STORE_LOCAL:
        interpret_memory(wave, instr);
        break;
    case IR_SYSTEM_VALUE:
    case IR_CLOCK:
    case IR_LOAD_INPUT:
    case IR_LOAD_VERTEX:
    case IR_BARYCENTRIC:
    case IR_INTERPOLATE:
    case IR_STORE_OUTPUT:
    case IR_DEMOTE_IF:
    case IR_IS_HELPER:
        interpret_stage(wave, instr);
        break;
    default:
        if (ir_generic_ops[instr->op].flags & OP_IMAGE)
            interpret_image(wave, instr);
        else if (ir_generic_ops[instr->op].flags & OP_CONVERGENT)
            interpret_subgroup(wave, instr);
        else
            interpret_values(wave, instr);
    }
}

static void execute_shuffled(IrWave *wave, const Instr *instr)
{
    uint8_t ascending[MAX_LANES];
    memcpy(ascending, wave->lanes, sizeof(ascending));
    for (uint32_t left = wave->lane_count; left > 1; left--) {
        uint8_t *chosen = &wave->lanes[next_in_order(wave->interpreter, left)], lane = *chosen;
        *chosen = wave->lanes[left - 1];
        wave->lanes[left - 1] = lane;
    }
    execute(wave, instr);
    memcpy(wave->lanes, ascending, sizeof(ascending));
}

/* Runs to the end, or past the next barrier of the workgroup. Returns false if it stopped short of that, to
 * let another wave's atomics come between its own. */
static bool run_wave(IrWave *wave)
{
    Analysis *analysis = wave->interpreter->analysis;
    while (wave->next) {
        const Instr *instr = wave->next;
        wave->next = instr->next;
        if (instr->op == IR_CONST || instr->op == IR_UNDEF || instr->op == IR_PHI)
            continue;
        device_step(wave->interpreter->device);
        if (ir_generic_ops[instr->op].flags & OP_TERMINATOR) {
            if (analysis)
                analysis->blocks_reached[instr->block->index] = true;
            const Block *block = branch(wave, instr);
            wave->next = block ? block->first : NULL;
        } else if (is_atomic(instr) && shuffles_atomics(wave->interpreter)) {
            execute_shuffled(wave, instr);
            return false;
        } else if (instr->op != IR_BARRIER) {
            execute(wave, instr);
        } else {
            wave->synchronized = analysis ? ++analysis->clock : 0;
            if (instr->imm.barrier.execution >= SCOPE_WORKGROUP)
                break;
        }
    }
    return true;
}

static void run_to_barrier(Interpreter *interpreter)
{
    IrWave *waiting[MAX_INVOCATIONS];
    uint32_t count = interpreter->wave_count;
    for (uint32_t i = 0; i < count; i++)
        waiting[i] = &interpreter->waves[count - 1 - i];
    while (count) {
        IrWave **chosen = &waiting[count - 1 - next_in_order(interpreter, count)];
        if (run_wave(*chosen))
            *chosen = waiting[--count];
    }
}

static void start_wave(IrWave *wave, uint32_t population)
{
    const Interpreter *interpreter = wave->interpreter;
    wave->next = interpreter->shader->first->first;
    wave->helpers = 0;
    activate(wave, ~(Lanes)0 >> (MAX_LANES - population));
    size_t lane_bytes =
        interpreter->layout->local_scalars * sizeof(LaneCell) + interpreter->shader->scratch_bytes;
    device_spend(interpreter->device, lane_bytes * population / BYTES_CLEARED_PER_STEP);
    for (size_t i = 0; i < (size_t)interpreter->layout->local_scalars * population; i++)
        wave->locals[i] = (LaneCell){0, UNSPECIFIED};
    memset(wave->scratch, 0, (size_t)interpreter->shader->scratch_bytes * population);
    interpreter->device->statistics.waves++;
}

static uint64_t invocations_of(const Interface *interface)
{
    const uint32_t *size = interface->workgroup_size;
    return (uint64_t)MIN((uint64_t)size[0] * size[1], UINT32_MAX) * size[2];
}

/* `state` is an interpreter with no waves. */
static void *new_core(void *state, Core *core)
{
    Device *device = core->device;
    Arena *arena = &device->context->scratch;
    const RowLayout *layout = ((const Interpreter *)state)->layout;
    const Shader *shader = layout->shader;
    uint32_t size = layout->wave_size;
    uint64_t invocations = invocations_of(&shader->interface);
    if (!invocations || invocations > MAX_INVOCATIONS)
        fail(device->context, STATUS_LIMIT, "a workgroup has from 1 to %d invocations", MAX_INVOCATIONS);
    Interpreter *interpreter = NEW(arena, Interpreter);
    *interpreter = *(const Interpreter *)state;
    interpreter->core = core;
    interpreter->wave_count = divide_up((uint32_t)invocations, size);
    uint64_t lane_bytes =
        ((uint64_t)layout->rows + layout->local_scalars) * sizeof(LaneCell) + shader->scratch_bytes;
    if (lane_bytes * size * interpreter->wave_count + shader->interface.shared_bytes > MAX_STATE_BYTES)
        fail(device->context, STATUS_LIMIT, "the interpreter would need more than 2 GiB for one workgroup");

    interpreter->waves = NEW_ARRAY(arena, IrWave, interpreter->wave_count);
    interpreter->phi_cells = RAW_ARRAY(arena, LaneCell, (size_t)layout->phi_rows * size);
    interpreter->shared = arena_raw(arena, shader->interface.shared_bytes);
    for (uint32_t i = 0; i < interpreter->wave_count; i++)
        interpreter->waves[i] = (IrWave){
            .interpreter = interpreter,
            .index = i,
            .size = size,
            .constructs = NEW_ARRAY(arena, struct Divergence, shader->construct_count + 1),
            .cells = NEW_ARRAY(arena, LaneCell, (size_t)layout->rows * size),
            .locals = RAW_ARRAY(arena, LaneCell, (size_t)layout->local_scalars * size),
            .scratch = arena_raw(arena, (size_t)shader->scratch_bytes * size),
        };
    return interpreter;
}

static void start_workgroup(void *state, const uint32_t id[3])
{
    Interpreter *interpreter = state;
    uint32_t invocations = (uint32_t)invocations_of(&interpreter->shader->interface);
    memcpy(interpreter->group, id, sizeof(interpreter->group));
    interpreter->groups_begun++;
    device_spend(interpreter->device, interpreter->shader->interface.shared_bytes / BYTES_CLEARED_PER_STEP);
    memset(interpreter->shared, 0, interpreter->shader->interface.shared_bytes);
    for (IrWave *wave = interpreter->waves; wave < interpreter->waves + interpreter->wave_count; wave++)
        start_wave(wave, MIN(wave->size, invocations - wave->index * wave->size));
}

static bool run_workgroup(void *state)
{
    Interpreter *interpreter = state;
    for (bool running = true; running;) {
        running = false;
        if (interpreter->analysis)
            interpreter->synchronized = ++interpreter->analysis->clock;
        run_to_barrier(interpreter);
        for (uint32_t i = 0; i < interpreter->wave_count; i++)
            running |= interpreter->waves[i].next != NULL;
    }
    return true;
}

static void run_vertices(void *state, VertexBatch *batch)
{
    Interpreter *interpreter = state;
    interpreter->vertices = batch;
    start_wave(interpreter->waves, batch->count);
    while (interpreter->waves->next)
        run_wave(interpreter->waves);
    StreamOut out = launch_stream_out(interpreter->launch, &interpreter->shader->interface);
    vertex_capture(interpreter->device, &out, batch);
}

static void run_fragments(void *state, FragmentBatch *batch)
{
    Interpreter *interpreter = state;
    IrWave *wave = interpreter->waves;
    interpreter->fragments = batch;
    start_wave(wave, batch->count);
    FOR_ACTIVE (lane, wave)
        wave->helpers |= (Lanes)!batch->fragments[lane].coverage << lane;
    while (wave->next)
        run_wave(wave);
}

RowLayout *interpreter_load(Shader *shader, uint32_t wave_size)
{
    if (shader->machine)
        fail(shader->context, STATUS_UNSUPPORTED, "the interpreter runs generic IR only");
    RowLayout *layout = lay_out(shader, wave_size);
    layout->wave_size = wave_size;
    return layout;
}

ShaderStage interpreter_begin(Device *device, const RowLayout *layout, const Launch *launch)
{
    static const Executor executor = {new_core, start_workgroup, run_workgroup, run_vertices, run_fragments};
    Interpreter *common = NEW(&device->context->scratch, Interpreter);
    *common = (Interpreter){.device = device, launch, layout->shader, layout, launch->analysis};
    if (launch->analysis)
        begin_analysis(launch->analysis);
    ShaderStage stage = launch_stage(launch, &layout->shader->interface, layout->wave_size);
    stage.executor = &executor;
    stage.state = common;
    stage.is_direct = true;
    return stage;
}
