/* The errata of AMD's samplers and compressed images: the runtime avoids them, and the simulator would tell.
 */
#include "runtime/amd_descriptors.h"
#include "sim/amd/descriptors.h"

#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { TRUNC_COORD = 1 << 27, WRITE_COMPRESS_ENABLE = 1 << 20, COMPRESSION_EN = 1 << 21 };

/* RADV sets the bit in just such a sampler, and clears it in the shader. */
static void a_sampler_of_the_nearest_texel_may_gather(void **state)
{
    (void)state;
    for (const AmdChip *chip = amd_chips; chip < amd_chips + AMD_CHIP_COUNT; chip++) {
        uint32_t words[4];
        amd_write_sampler_descriptor(chip, &(Sampler){FILTER_NEAREST, FILTER_NEAREST}, 0, words);
        assert_null(amdsim_sampler_complaint(words, true));
        words[0] |= TRUNC_COORD;
        assert_null(amdsim_sampler_complaint(words, false));
        assert_non_null(amdsim_sampler_complaint(words, true));
    }
}

static void a_storage_image_is_not_compressed(void **state)
{
    (void)state;
    const Image image = {
        IMAGE_ALIGNMENT, format_from_name("R8G8B8A8_UNORM")->id, DIM_2D, false, 64, 64, 1, 1, 1, 0, 1};
    for (const AmdChip *chip = amd_chips; chip < amd_chips + AMD_CHIP_COUNT; chip++) {
        uint32_t words[8];
        assert_true(amd_write_image_descriptor(chip, &image, true, words));
        assert_null(amdsim_image_complaint(words));
        words[6] = WRITE_COMPRESS_ENABLE;
        assert_non_null(amdsim_image_complaint(words));
        words[6] = COMPRESSION_EN;
        assert_non_null(amdsim_image_complaint(words));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sampler_of_the_nearest_texel_may_gather),
        cmocka_unit_test(a_storage_image_is_not_compressed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
