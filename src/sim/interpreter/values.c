/* Instructions that only compute: arithmetic, and the making and taking apart of vectors. */
#include "ir/evaluate.h"
#include "sim/interpreter/wave.h"

static void copy_rows(const IrWave *wave, LaneCell *to, const LaneCell *from, unsigned rows)
{
    for (; rows; rows--, to += wave->size, from += wave->size)
        FOR_ACTIVE (lane, wave)
            to[lane] = from[lane];
}

static void run_select(const IrWave *wave, const Instr *instr)
{
    const LaneCell *condition = source_cells(wave, instr, 0);
    const LaneCell *choices[2] = {source_cells(wave, instr, 2), source_cells(wave, instr, 1)};
    LaneCell *result = cells_of(wave, instr->dests);
    for (size_t row = 0; row < (size_t)instr->dests->type.count * wave->size; row += wave->size)
        FOR_ACTIVE (lane, wave) {
            LaneCell chosen = choices[condition[lane].bits & 1][row + lane];
            result[row + lane] = (LaneCell){chosen.bits, chosen.error + condition[lane].error};
        }
}

LaneCell evaluate_cells(const IrWave *wave, IrOp op, uint16_t flags, unsigned bits, unsigned src_bits,
                        const LaneCell operands[3])
{
    const Interpreter *interpreter = wave->interpreter;
    if (interpreter->analysis)
        return analyze_arithmetic(interpreter, op, flags, bits, src_bits, operands);
    const uint64_t values[3] = {operands[0].bits, operands[1].bits, operands[2].bits};
    return (LaneCell){ir_evaluate(op, ir_scalar(bits), src_bits, values, interpreter->shader->float_modes),
                      0};
}

static void run_arithmetic(const IrWave *wave, const Instr *instr)
{
    const LaneCell *sources[3] = {0};
    Type type = instr->dests->type;
    for (uint32_t i = 0; i < instr->src_count; i++)
        sources[i] = source_cells(wave, instr, i);
    LaneCell *results = cells_of(wave, instr->dests);

    /* Each half of a pair is a scalar of its own. Lanes often repeat their neighbour's operands. */
    for (size_t row = 0; row < (size_t)type.count * wave->size; row += wave->size) {
        LaneCell operands[3] = {{0}}, result = {0};
        bool fresh = true;
        FOR_ACTIVE (lane, wave) {
            for (uint32_t i = 0; i < instr->src_count; i++) {
                LaneCell operand = sources[i][row + lane];
                fresh |= operands[i].bits != operand.bits || operands[i].error != operand.error;
                operands[i] = operand;
            }
            if (fresh)
                result = evaluate_cells(wave, instr->op, instr->flags, type.bits, ir_src(instr, 0)->type.bits,
                                        operands);
            fresh = false;
            results[row + lane] = result;
        }
    }
}

static void run_bitcast(const IrWave *wave, const Instr *instr)
{
    Type to = instr->dests->type, from = ir_src(instr, 0)->type;
    const LaneCell *source = source_cells(wave, instr, 0);
    LaneCell *result = cells_of(wave, instr->dests);
    unsigned piece = MIN(to.bits, from.bits);
    FOR_ACTIVE (lane, wave) {
        for (unsigned at = 0; at < to.bits * to.count; at += piece) {
            LaneCell in = source[at / from.bits * wave->size + lane],
                     *out = &result[at / to.bits * wave->size + lane];
            if (at % to.bits == 0)
                *out = (LaneCell){0};
            out->bits |= (in.bits >> at % from.bits & low_mask(piece)) << at % to.bits;
            if (in.error > 0)
                out->error = to.bits == from.bits ? in.error : UNSPECIFIED;
        }
    }
}

void interpret_values(IrWave *wave, const Instr *instr)
{
    switch (instr->op) {
    case IR_COLLECT:
        for (uint32_t i = 0; i < instr->src_count; i++)
            copy_rows(wave, cells_of(wave, instr->dests) + i * wave->size, source_cells(wave, instr, i), 1);
        break;
    case IR_SPLIT:
        for (uint32_t i = 0; i < instr->dest_count; i++)
            copy_rows(wave, cells_of(wave, &instr->dests[i]), source_cells(wave, instr, 0) + i * wave->size,
                      1);
        break;
    case IR_COPY:
        for (uint32_t i = 0; i < instr->dest_count; i++)
            copy_rows(wave, cells_of(wave, &instr->dests[i]), source_cells(wave, instr, i),
                      instr->dests[i].type.count);
        break;
    case IR_BITCAST:
        run_bitcast(wave, instr);
        break;
    case IR_SELECT:
        run_select(wave, instr);
        break;
    default:
        ENSURE(wave->interpreter->device->context, ir_generic_ops[instr->op].flags & OP_EVALUATES);
        run_arithmetic(wave, instr);
    }
}
