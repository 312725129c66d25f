/* The Adreno simulator's arithmetic is written without branches, for the host's vector unit. Here it is held
 * against plain calculations in doubles and 64-bit integers, on the values at which such code goes wrong. */
#include <math.h>
#include <stdarg.h>

#include "sim/adreno/operations.h"
#include "sim/executor.h"

#include <cmocka.h>

enum { COUNT = 1 << 16 };

static uint32_t sources[3][COUNT], results[COUNT];

/* Every sign and exponent, with the mantissas at and around the ties of a half and of an integer. */
static int make_sources(void **state)
{
    static const uint32_t mantissas[] = {0,        0x1000,   0x3000,   0x200000, 0x400000,
                                         0x600000, 0x7fc000, 0x7fe000, 0x7ff000, 0x80};
    uint64_t random = 1;
    for (unsigned source = 0; source < 3; source++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            uint32_t top = source ? random_below(&random, 512) : i % 512, which = i / 512;
            uint32_t edge = (top << 23 | mantissas[which / 3 % COUNT_OF(mantissas)]) + which % 3 - 1;
            sources[source][i] = which < 3 * COUNT_OF(mantissas) ? edge : (uint32_t)random_next(&random);
        }
    }
    (void)state;
    return 0;
}

static double decoded(uint32_t bits, unsigned width)
{
    return float_decode(float_flush(bits & low_mask(width), width), width);
}

static uint32_t encoded(double value, unsigned width, Rounding rounding)
{
    return (uint32_t)float_flush(float_encode(value, width, rounding), width);
}

static void expect(const char *name, uint32_t i, uint32_t wanted, unsigned float_width)
{
    bool both_nan =
        float_width && isnan(decoded(wanted, float_width)) && isnan(decoded(results[i], float_width));
    if (results[i] != wanted && !both_nan)
        fail_msg("%s of %08x, %08x, %08x gives %08x, not %08x", name, sources[0][i], sources[1][i],
                 sources[2][i], results[i], wanted);
}

#define UNUSED __attribute__((unused))
#define CHECK(operation, parameter, float_width, wanted)                                                     \
    row_compute((Computation){operation, parameter}, results, sources[0], sources[1], sources[2],            \
                (Span){0, COUNT});                                                                           \
    for (uint32_t i = 0; i < COUNT; i++) {                                                                   \
        UNUSED uint32_t a = sources[0][i], b = sources[1][i], c = sources[2][i];                             \
        expect(#operation, i, (uint32_t)(wanted), float_width);                                              \
    }
#define X decoded(a, width)
#define Y decoded(b, width)
#define CHECK_REAL(name, wanted)                                                                             \
    CHECK(DO_##name##_F32 + (width == 16), 0, width, encoded(wanted, width, ROUND_EVEN))

static double least(double x, double y)
{
    return x == y && signbit(x) != signbit(y) ? -0.0 : fmin(isnan(x) ? y : x, isnan(y) ? x : y);
}

static void floats(UNUSED void **state)
{
    for (unsigned width = 16; width <= 32; width += 16) {
        CHECK_REAL(ADD, X + Y);
        CHECK_REAL(MUL, X * Y);
        CHECK_REAL(MAD, decoded(encoded(X * Y, width, ROUND_EVEN), width) + decoded(c, width));
        CHECK_REAL(MIN, least(X, Y));
        CHECK_REAL(MAX, -least(-X, -Y));
        CHECK_REAL(SATURATE, X > 0 ? fmin(X, 1) : 0);
        CHECK_REAL(FLOOR, floor(X));
        CHECK_REAL(CEIL, ceil(X));
        CHECK_REAL(RNDNE, nearbyint(X));
        CHECK_REAL(TRUNC, trunc(X));
        CHECK_REAL(RCP, 1 / X);
        CHECK_REAL(EXP2, (float)exp2(X));
        CHECK(DO_COMPARE_F32 + (width == 16), LESS | EQUAL, 0, X <= Y);
        CHECK(DO_COMPARE_F32 + (width == 16), EQUAL | INVERTED, 0, X != Y);
    }
}

static int64_t clamped(double value, int64_t lowest, int64_t highest)
{
    return isnan(value) ? 0 : (int64_t)fmax((double)lowest, fmin(value, (double)highest));
}

static void conversions(UNUSED void **state)
{
    CHECK(DO_F16_TO_F32, 0, 32, encoded(float_decode(a & UINT16_MAX, 16), 32, ROUND_EVEN));
    CHECK(DO_F32_TO_S32, 0, 0, clamped(decoded(a, 32), INT32_MIN, INT32_MAX));
    CHECK(DO_F32_TO_U32, 0, 0, clamped(decoded(a, 32), 0, UINT32_MAX));
    CHECK(DO_U32_TO_F32, 0, 0, encoded(a, 32, ROUND_EVEN));
    for (Rounding rounding = ROUND_EVEN; rounding <= ROUND_DOWN; rounding++) {
        CHECK(DO_F32_TO_F16, rounding, 16, encoded(decoded(a, 32), 16, rounding));
        if (rounding == ROUND_EVEN)
            continue;
        CHECK(DO_S32_TO_F32_DIRECTED, rounding, 0, encoded((int32_t)a, 32, rounding));
        CHECK(DO_U32_TO_F32_DIRECTED, rounding, 0, encoded(a, 32, rounding));
    }
}

static int64_t dot(uint32_t a, uint32_t b, bool signed_first, bool signed_second)
{
    int64_t sum = 0;
    for (unsigned at = 0; at < 32; at += 8)
        sum += (signed_first ? sign_extend(a >> at, 8) : (uint8_t)(a >> at)) *
               (signed_second ? sign_extend(b >> at, 8) : (uint8_t)(b >> at));
    return sum;
}

static void integers(UNUSED void **state)
{
    enum { DOT4 = DOT_LOW_PAIR | DOT_HIGH_PAIR };
    CHECK(DO_ADD_SAT_U, 31, 0, clamped((double)a + b, 0, UINT32_MAX));
    CHECK(DO_SUB_SAT_S, 31, 0, clamped((double)(int32_t)a - (int32_t)b, INT32_MIN, INT32_MAX));
    CHECK(DO_HALVING_ADD_U, 31, 0, ((uint64_t)a + b) / 2);
    CHECK(DO_HALVING_ADD_S, 31, 0, (int64_t)floor(((double)(int32_t)a + (int32_t)b) / 2));
    CHECK(DO_MAD_S24, 31, 0, sign_extend(a, 24) * sign_extend(b, 24) + c);
    CHECK(DO_MADSH_M16, 31, 0, ((a & 0xffff) * (b >> 16) << 16) + c);
    CHECK(DO_DOT, DOT_HIGH_PAIR, 0, dot(a >> 16, b >> 16, false, false) + c);
    CHECK(DO_DOT, DOT4 | DOT_SATURATES, 0, clamped((double)(dot(a, b, false, false) + c), 0, UINT32_MAX));
    CHECK(DO_DOT, DOT4 | DOT_SATURATES | DOT_SIGNED_FIRST | DOT_SIGNED_SECOND, 0,
          clamped((double)(dot(a, b, true, true) + (int32_t)c), INT32_MIN, INT32_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(floats), cmocka_unit_test(conversions),
                                       cmocka_unit_test(integers)};
    return cmocka_run_group_tests(tests, make_sources, NULL);
}
