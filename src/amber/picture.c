/* libpng's simple interface, on files that are read and written whole. */
#include "amber/picture.h"

#include "host/files.h"
#include "host/outputs.h"
#include "sim/draw.h"
#include "sim/texel.h"
#include "sim/texture.h"

#include <png.h>

Picture picture_read(Context *context, const char *path)
{
    Buffer file = read_file(context, path);
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_memory(&png, file.data, file.size))
        fail(context, STATUS_INVALID, "%s: %s", path, png.message);
    if (MAX(png.width, png.height) > MAX_FRAMEBUFFER_SIZE) {
        png_image_free(&png);
        fail(context, STATUS_LIMIT, "%s: wider or higher than %d pixels", path, MAX_FRAMEBUFFER_SIZE);
    }
    png.format = PNG_FORMAT_RGBA;
    Picture picture = {png.width, png.height, arena_raw(&context->arena, PNG_IMAGE_SIZE(png))};
    if (!png_image_finish_read(&png, NULL, picture.rgba, 0, NULL))
        fail(context, STATUS_INVALID, "%s: %s", path, png.message);
    return picture;
}

void picture_write(Context *context, const char *path, Picture picture)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = picture.width,
                     .height = picture.height,
                     .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    void *bytes = arena_raw(&context->arena, size);
    if (!png_image_write_to_memory(&png, bytes, &size, 0, picture.rgba, 0, NULL))
        fail(context, STATUS_LIMIT, "%s: %s", path, png.message);
    add_output(context, path, bytes, size);
}

Picture picture_of_image(Device *device, const Image *image)
{
    const Format *from = format_from_id(image->format);
    FormatType normalized = from->type == FORMAT_SRGB ? FORMAT_SRGB : FORMAT_UNORM;
    FormatType type = format_is_integer(from) ? FORMAT_UINT : normalized;
    const Format *to = format_from_layout(type, (uint8_t[]){8, 8, 8, 8});
    uint32_t extent[3];
    image_extent(image, image->base_level, extent);
    Picture picture = {extent[0], extent[1],
                       NEW_ARRAY(&device->context->arena, uint8_t, 4ul * extent[0] * extent[1])};
    for (uint32_t i = 0; i < picture.width * picture.height; i++) {
        uint32_t texel[4];
        texture_load(&(Route){device}, image,
                     &(TexelAddress){.coord = {(int32_t)(i % picture.width), (int32_t)(i / picture.width)}},
                     texel);
        uint8_t *pixel = picture.rgba + 4ul * i;
        texel_pack(to, texel, pixel);
        pixel[3] = from->channel_count < 4 ? UINT8_MAX : pixel[3];
    }
    return picture;
}
