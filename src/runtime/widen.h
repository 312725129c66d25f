/* Formats that some chip's texture unit lacks. For the length of a launch, an image of one is a copy with
 * 32-bit channels, as a driver would keep it. */
#ifndef SHOAL_RUNTIME_WIDEN_H
#define SHOAL_RUNTIME_WIDEN_H

#include "sim/bindings.h"

/* Both are called within device_launch(). */
Launch widen_images(Device *device, const Launch *launch);
/* Copies what was stored back. */
void narrow_images(Device *device, const Launch *launch, const Launch *widened);

#endif
