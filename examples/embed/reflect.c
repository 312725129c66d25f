/* usage: reflect SHADER.spv TARGET
 * Compiles a module, and prints what a runtime needs to bind and launch it. */
#include <inttypes.h>
#include <stdio.h>

#include <shoal.h>

static void describe(ShoalResult *result)
{
    const void *image;
    size_t size;
    if (shoal_result_bytes(result, SHOAL_OUTPUT_IMAGE, &image, &size) == SHOAL_OK)
        printf("%s: %zu bytes to upload\n", shoal_result_shader(result)->entry, size);
    const ShoalResource *resource;
    for (size_t i = 0; (resource = shoal_result_resource(result, i)); i++)
        printf("set %" PRIu32 " binding %" PRIu32 ": descriptor at byte %" PRIu32 "\n", resource->set,
               resource->binding, resource->offset);
    const ShoalValue *value;
    for (size_t i = 0; (value = shoal_result_value(result, SHOAL_VALUES_LAUNCH, i)); i++) {
        if (value->value)
            printf("%s = %" PRIu64 "\n", value->name, value->value);
    }
}

int main(int argc, char **argv)
{
    static unsigned char spirv[16 << 20];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: reflect SHADER.spv TARGET\n");
        return 2;
    }
    size_t size = fread(spirv, 1, sizeof(spirv), file);
    fclose(file);

    ShoalOptions *options = shoal_options_create(NULL);
    ShoalResult *result = NULL;
    ShoalStatus status = shoal_options_set_target(options, argv[2]);
    if (status != SHOAL_OK)
        fprintf(stderr, "%s\n", shoal_options_message(options));
    else if ((status = shoal_compile(options, spirv, size, &result)) != SHOAL_OK)
        fprintf(stderr, "%s: %s\n", argv[1], shoal_result_message(result));
    else
        describe(result);
    shoal_result_destroy(result);
    shoal_options_destroy(options);
    return status != SHOAL_OK;
}
