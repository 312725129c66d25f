/* The decoders that libsquish and astcenc have. Their headers are C++. */
#include "vulkan/codecs/codecs.h"

#define ASTCENC_DYNAMIC_LIBRARY
#include <astcenc.h>
#include <squish.h>

#include <map>
#include <memory>
#include <mutex>
#include <tuple>

void decode_s3tc(unsigned number, const uint8_t *block, uint8_t texels[16][4])
{
    static const int KINDS[] = {squish::kDxt1, squish::kDxt3, squish::kDxt5};
    squish::Decompress(texels[0], block, KINDS[number - 1]);
}

namespace
{

struct FreeContext {
    void operator()(astcenc_context *context) const
    {
        astcenc_context_free(context);
    }
};

/* A context takes milliseconds to make, so one is kept for each format. It serves one thread at a time. */
std::mutex contexts_lock;
std::map<std::tuple<unsigned, unsigned, bool>, std::unique_ptr<astcenc_context, FreeContext>> contexts;

astcenc_context *context_for(unsigned width, unsigned height, bool is_srgb)
{
    auto &kept = contexts[{width, height, is_srgb}];
    if (kept)
        return kept.get();
    astcenc_config config;
    astcenc_context *context = nullptr;
    if (astcenc_config_init(is_srgb ? ASTCENC_PRF_LDR_SRGB : ASTCENC_PRF_LDR, width, height, 1,
                            ASTCENC_PRE_FASTEST, ASTCENC_FLG_DECOMPRESS_ONLY, &config) == ASTCENC_SUCCESS &&
        astcenc_context_alloc(&config, 1, &context) == ASTCENC_SUCCESS)
        kept.reset(context);
    return kept.get();
}

} // namespace

bool decode_astc(unsigned width, unsigned height, bool is_srgb, const uint8_t *block, void *texels)
{
    static const astcenc_swizzle IDENTITY = {ASTCENC_SWZ_R, ASTCENC_SWZ_G, ASTCENC_SWZ_B, ASTCENC_SWZ_A};
    try {
        const std::lock_guard<std::mutex> guard(contexts_lock);
        astcenc_context *context = context_for(width, height, is_srgb);
        astcenc_image image = {width, height, 1, is_srgb ? ASTCENC_TYPE_U8 : ASTCENC_TYPE_F16, &texels};
        return context &&
               astcenc_decompress_image(context, block, 16, &image, &IDENTITY, 0) == ASTCENC_SUCCESS &&
               astcenc_decompress_reset(context) == ASTCENC_SUCCESS;
    } catch (const std::exception &) {
        return false;
    }
}
