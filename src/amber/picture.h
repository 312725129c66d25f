/* PNG files, as 8-bit red, green, blue and alpha. */
#ifndef SHOAL_AMBER_PICTURE_H
#define SHOAL_AMBER_PICTURE_H

#include "sim/bindings.h"

typedef struct Picture {
    uint32_t width, height;
    uint8_t *rgba;
} Picture;

Picture picture_read(Context *context, const char *path);
void picture_write(Context *context, const char *path, Picture picture);
/* The first layer and sample of an image's base level. */
Picture picture_of_image(Device *device, const Image *image);

#endif
