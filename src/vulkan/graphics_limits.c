/* What a chip offers of the graphics pipeline and of queries. */
#include "vulkan/device.h"

void describe_graphics(const Chip *chip, Features *has, Properties *properties)
{
}
