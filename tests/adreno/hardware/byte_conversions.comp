#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Bytes { int8_t bytes[]; };
layout(binding = 1) buffer Floats { vec2 floats[]; };

void main()
{
    uint id = gl_LocalInvocationID.x;
    vec2 old = floats[id];
    floats[id] = vec2(bytes[id], uint8_t(bytes[id + 64]));
    bytes[id] = int8_t(old.x);
    bytes[id + 64] = int8_t(uint8_t(old.y));
}
