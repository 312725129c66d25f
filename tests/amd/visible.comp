#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) devicecoherent buffer Data { uint words[]; };
layout(binding = 1, r32ui) devicecoherent uniform uimage2D texels;

void main()
{
    ivec2 place = ivec2(gl_GlobalInvocationID.xy);
    imageStore(texels, place, uvec4(words[place.x]));
    words[place.x] = imageLoad(texels, place + 64).x;
}
