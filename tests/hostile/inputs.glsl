// What the three stages share: every kind of resource, reached at indices that come from memory.
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) uniform Table { uvec4 table[8]; };
layout(push_constant) uniform Push { uint pushed[8]; };
#ifndef BUFFERS_ONLY
layout(binding = 2) uniform sampler2D flat_images[2];
layout(binding = 3) uniform samplerCube cube;
layout(binding = 4, r32ui) uniform uimage2D counters;
layout(binding = 5, rgba32f) uniform image3D volume;
layout(binding = 6) uniform samplerBuffer texels;

vec4 read_images(uint n, vec3 at)
{
    return textureGrad(flat_images[pushed[0] & 1], at.xy, at.yz, at.zx) + textureLod(cube, at, at.z) +
           textureGatherOffset(flat_images[0], at.xy, ivec2(1, -2), 1) + texelFetch(texels, int(n)) +
           imageLoad(volume, ivec3(n, 1, n >> 1)) + vec4(textureSize(cube, int(n)), imageSize(counters));
}
#endif
