/* What a chip offers of images, samplers and texel buffers. */
#include "vulkan/device.h"

void describe_images(const Chip *chip, Features *has, Properties *properties)
{
}
