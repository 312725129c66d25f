/* Images, and what descriptors take from views and samplers. */
#ifndef SHOAL_VULKAN_IMAGES_H
#define SHOAL_VULKAN_IMAGES_H

#include "vulkan/memory.h"

struct VkImageView_T {
    Object object;
    Image image;
};

struct VkBufferView_T {
    Object object;
    Image image;
};

struct VkSampler_T {
    Object object;
    Sampler sampler;
};

#endif
