#version 450
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
void main() { bytes[gl_LocalInvocationIndex] = uint8_t(gl_LocalInvocationIndex * 5); }
