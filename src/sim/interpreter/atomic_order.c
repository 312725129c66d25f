/* The order in which atomics happen, which Vulkan leaves open. An analysis either leaves it open too, or
 * follows one order of the lanes and waves of each workgroup. */
#include "sim/interpreter/wave.h"

/* The finalizer of SplitMix64. */
uint64_t scramble(uint64_t seed, uint64_t key)
{
    uint64_t x = seed + (key + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static bool is_ordered(const IrWave *wave)
{
    const Analysis *analysis = wave->interpreter->analysis;
    return analysis && analysis->order != ORDER_OPEN;
}

bool shuffles_atomics(const Interpreter *interpreter)
{
    return interpreter->analysis && interpreter->analysis->order > ORDER_ASCENDING;
}

uint32_t next_in_order(const Interpreter *interpreter, uint32_t count)
{
    Analysis *analysis = interpreter->analysis;
    return shuffles_atomics(interpreter) ? (uint32_t)(scramble(analysis->order, analysis->draws++) % count)
                                         : 0;
}

float atomic_error(const IrWave *wave, Combine combine, unsigned bits, LaneCell old, LaneCell data,
                   LaneCell expected)
{
    if (combine == COMBINE_EXCHANGE)
        return is_ordered(wave) ? data.error : UNSPECIFIED;
    if (combine == COMBINE_COMPARE_EXCHANGE)
        return is_ordered(wave) && old.error + expected.error == 0 ? data.error : UNSPECIFIED;
    double magnitude = combine == COMBINE_FADD
                           ? fabs(float_decode(old.bits, bits)) + fabs(float_decode(data.bits, bits))
                           : 0;
    return old.error + data.error + (magnitude > 0 ? rounding_error(magnitude, bits) : 0);
}

float atomic_return_error(const IrWave *wave, LaneCell old)
{
    return is_ordered(wave) ? old.error : UNSPECIFIED;
}
