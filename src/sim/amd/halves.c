/* Rows of 16-bit floats, widened and narrowed. Compilers do not vectorize to the host's own conversions, so
 * these are called by name where the host has them. tests/unit/amd_halves_test.c holds them to the
 * operations' bits. */
#include "sim/amd/alu.h"

#if HAS_LANE_CLONES
#include <immintrin.h>

#define HOST_CONVERSIONS __attribute__((target("arch=x86-64-v3")))

HOST_CONVERSIONS static void widen_on_host(Row *out, const Row *row, unsigned first)
{
    for (size_t lane = 0; lane < LANES; lane += 16) {
        __m256i parts[2];
        for (size_t i = 0; i < 2; i++)
            parts[i] = _mm256_and_si256(
                _mm256_srli_epi32(_mm256_load_si256((const __m256i *)&row->lanes[lane + 8 * i]), (int)first),
                _mm256_set1_epi32(UINT16_MAX));
        __m256i halves =
            _mm256_permute4x64_epi64(_mm256_packus_epi32(parts[0], parts[1]), _MM_SHUFFLE(3, 1, 2, 0));
        _mm256_store_ps((float *)&out->lanes[lane], _mm256_cvtph_ps(_mm256_castsi256_si128(halves)));
        _mm256_store_ps((float *)&out->lanes[lane + 8], _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1)));
    }
}

HOST_CONVERSIONS static void narrow_on_host(Row *row)
{
    for (size_t lane = 0; lane < LANES; lane += 8) {
        __m128i halves =
            _mm256_cvtps_ph(_mm256_load_ps((const float *)&row->lanes[lane]), _MM_FROUND_TO_NEAREST_INT);
        _mm256_store_si256((__m256i *)&row->lanes[lane], _mm256_cvtepu16_epi32(halves));
    }
}
#endif

void amdsim_widen_halves(Row *out, const Row *row, unsigned first, const AluMode *mode)
{
#if HAS_LANE_CLONES
    if (!mode->flushes_half_sources && __builtin_cpu_supports("x86-64-v3")) {
        widen_on_host(out, row, first);
        return;
    }
#endif
    EACH_LANE(lane, LANES)
    out->lanes[lane] = row->lanes[lane] >> first;
    amdsim_loops[DO_FROM_HALF](out, out, out, out, mode, true);
}

void amdsim_narrow_to_halves(Row *row, const AluMode *mode)
{
#if HAS_LANE_CLONES
    if (!mode->flushes_half_result && mode->rounding == ROUND_EVEN && __builtin_cpu_supports("x86-64-v3")) {
        narrow_on_host(row);
        return;
    }
#endif
    amdsim_loops[DO_TO_HALF](row, row, row, row, mode, true);
}
