/* Instructions whose lanes read one another: votes, shuffles, reductions, scans and derivatives. */

#include "sim/interpreter/wave.h"

/* An inactive lane still has whatever it computed last, as in hardware. */
static LaneCell cell_of_lane(const IrWave *wave, const LaneCell *row, uint64_t lane)
{
    LaneCell cell = row[lane % wave->size];
    if (lane >= wave->size || !has_lane(wave->active, (uint32_t)lane))
        cell = (LaneCell){cell.bits, UNSPECIFIED};
    return cell;
}

/* Floats may be combined in any order. */
static LaneCell combine_cells(const IrWave *wave, Combine combine, unsigned bits, LaneCell a, LaneCell b)
{
    LaneCell result = evaluate_cells(wave, ir_combine_op(combine), 0, bits, bits, (LaneCell[3]){a, b});
    if (combine == COMBINE_FADD)
        result.error += rounding_error(float_decode(a.bits, bits), bits) +
                        rounding_error(float_decode(b.bits, bits), bits);
    if (combine == COMBINE_FMUL)
        result.error += rounding_error(float_decode(result.bits, bits), bits);
    return result;
}

static void run_vote(const IrWave *wave, const Instr *instr, LaneCell *result)
{
    const LaneCell *votes = source_cells(wave, instr, 0);
    Lanes set = 0;
    float error = 0;
    FOR_ACTIVE (lane, wave) {
        set |= (Lanes)votes[lane].bits << lane;
        error += votes[lane].error;
    }
    for (unsigned c = 0; c < instr->dests->type.count; c++) {
        bool carried = instr->op == IR_VOTE_ANY ? set != 0 : set == wave->active;
        uint32_t bits = instr->op == IR_BALLOT ? (uint32_t)(set >> 32 * c) : carried;
        FOR_ACTIVE (lane, wave)
            result[c * wave->size + lane] = (LaneCell){bits, error};
    }
}

/* Pairs, then pairs of pairs, with the identity in the inactive lanes. */
static void run_reduce(const IrWave *wave, const Instr *instr, LaneCell *result)
{
    Combine combine = (Combine)instr->imm.reduce.combine;
    unsigned bits = instr->dests->type.bits;
    uint32_t cluster = instr->imm.reduce.cluster ? MIN(instr->imm.reduce.cluster, wave->size) : wave->size;
    const LaneCell *data = source_cells(wave, instr, 0);
    LaneCell sums[MAX_LANES];
    for (uint32_t lane = 0; lane < wave->size; lane++)
        sums[lane] =
            has_lane(wave->active, lane) ? data[lane] : (LaneCell){ir_combine_identity(combine, bits), 0};
    for (uint32_t distance = 1; distance < cluster; distance *= 2)
        for (uint32_t lane = 0; lane < wave->size; lane += 2 * distance)
            sums[lane] = combine_cells(wave, combine, bits, sums[lane], sums[lane + distance]);
    FOR_ACTIVE (lane, wave)
        result[lane] = sums[lane - lane % cluster];
}

static void run_scan(const IrWave *wave, const Instr *instr, LaneCell *result)
{
    Combine combine = (Combine)instr->imm.reduce.combine;
    unsigned bits = instr->dests->type.bits;
    const LaneCell *data = source_cells(wave, instr, 0);
    LaneCell sum = {ir_combine_identity(combine, bits), 0};
    FOR_ACTIVE (lane, wave) {
        LaneCell before = sum;
        sum = combine_cells(wave, combine, bits, sum, data[lane]);
        result[lane] = instr->imm.scan.exclusive ? before : sum;
    }
}

static LaneCell derivative(const IrWave *wave, const Instr *instr, const LaneCell *data, uint32_t lane)
{
    unsigned bits = instr->dests->type.bits;
    uint32_t step = instr->op == IR_DDX ? 1 : 2, from = lane & ~(instr->imm.derivative.is_fine ? step : 3);
    LaneCell negated = cell_of_lane(wave, data, from);
    negated.bits ^= UINT64_C(1) << (bits - 1);
    return evaluate_cells(wave, IR_FADD, instr->flags, bits, bits,
                          (LaneCell[3]){cell_of_lane(wave, data, from + step), negated});
}

static LaneCell read_other_lane(const IrWave *wave, const Instr *instr, uint32_t lane)
{
    const LaneCell *data = source_cells(wave, instr, 0);
    switch (instr->op) {
    case IR_READ_FIRST:
        return data[wave->lanes[0]];
    case IR_QUAD_SWIZZLE:
        return cell_of_lane(wave, data, (lane & ~3u) | (instr->imm.quad.lanes >> 2 * (lane % 4) & 3));
    case IR_DDX:
    case IR_DDY:
        return derivative(wave, instr, data, lane);
    default: {
        const LaneCell *indices = source_cells(wave, instr, 1);
        LaneCell cell =
            cell_of_lane(wave, data, indices[lane].bits ^ (instr->op == IR_SHUFFLE_XOR ? lane : 0));
        cell.error += indices[lane].error;
        return cell;
    }
    }
}

void interpret_subgroup(IrWave *wave, const Instr *instr)
{
    LaneCell *result = cells_of(wave, instr->dests);
    if (instr->op == IR_BALLOT || instr->op == IR_VOTE_ANY || instr->op == IR_VOTE_ALL)
        run_vote(wave, instr, result);
    else if (instr->op == IR_REDUCE)
        run_reduce(wave, instr, result);
    else if (instr->op == IR_SCAN)
        run_scan(wave, instr, result);
    else
        FOR_ACTIVE (lane, wave)
            result[lane] = instr->op == IR_ELECT ? (LaneCell){lane == wave->lanes[0], 0}
                                                 : read_other_lane(wave, instr, lane);
}
