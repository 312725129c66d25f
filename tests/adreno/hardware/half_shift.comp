#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint16_t v[64], masks[64]; };

void main()
{
    uint i = gl_LocalInvocationID.x;
    v[i] = (v[i] >> (i & 15u)) & masks[i];
}
