/* The AMD simulator's rows of 16-bit floats: the host's conversions and the portable loops give the same bits
 * as float_decode() and float_encode(). */
#include "sim/amd/alu.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void widens_every_half(void **state)
{
    (void)state;
    for (uint32_t first = 0; first <= UINT16_MAX; first += LANES) {
        Row halves, by_loop, by_host;
        for (uint32_t lane = 0; lane < LANES; lane++)
            halves.lanes[lane] = (first + lane) * 0x10001;
        amdsim_loops[DO_FROM_HALF](&by_loop, &halves, &halves, &halves, &(AluMode){0}, true);
        amdsim_widen_halves(&by_host, &halves, first / LANES % 2 * 16, &(AluMode){0});
        for (uint32_t lane = 0; lane < LANES; lane++) {
            uint32_t expected = f32_to_bits((float)float_decode(first + lane, 16));
            assert_true(by_loop.lanes[lane] == expected && by_host.lanes[lane] == expected);
        }
    }
}

/* Each sign and exponent, with mantissas on and beside every place where a half can round. */
static void narrows_in_every_rounding(void **state)
{
    (void)state;
    for (unsigned rounding = ROUND_EVEN; rounding <= ROUND_DOWN; rounding++) {
        const AluMode mode = {.rounding = (uint8_t)rounding};
        for (uint32_t top = 0; top < 1 << 14; top++) {
            Row floats, by_loop, by_host;
            for (uint32_t lane = 0; lane < LANES; lane++)
                floats.lanes[lane] = (top << 18) + ((lane / 4 + top % 2 * 48) << 12) + lane % 4 - 1;
            amdsim_loops[DO_TO_HALF](&by_loop, &floats, &floats, &floats, &mode, true);
            by_host = floats;
            amdsim_narrow_to_halves(&by_host, &mode);
            for (uint32_t lane = 0; lane < LANES; lane++) {
                uint64_t expected = float_encode(f32_from_bits(floats.lanes[lane]), 16, rounding);
                assert_true(by_loop.lanes[lane] == expected && by_host.lanes[lane] == expected);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(widens_every_half),
                                       cmocka_unit_test(narrows_in_every_rounding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
