/* Writing AMD's buffer, image and sampler descriptors (V#, T# and S#). */
#ifndef SHOAL_RUNTIME_AMD_DESCRIPTORS_H
#define SHOAL_RUNTIME_AMD_DESCRIPTORS_H

#include "sim/amd/descriptors.h"

BufferView amd_raw_buffer_view(AmdGen gen, uint64_t address, uint64_t size);
/* Whole elements of `format` that lie `stride` apart. */
BufferView amd_typed_buffer_view(AmdGen gen, uint64_t address, uint64_t size, uint32_t stride,
                                 const Format *format);

void amd_write_buffer_descriptor(AmdGen gen, const BufferView *view, uint32_t words[4]);
/* Returns false if the hardware has no such format or size. */
bool amd_write_image_descriptor(AmdGen gen, const Image *image, bool is_storage, uint32_t words[8]);
void amd_write_sampler_descriptor(const Sampler *sampler, uint32_t words[4]);

#endif
