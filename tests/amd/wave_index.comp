#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 48, local_size_y = 4) in;
layout(binding = 0) buffer B { uint v[]; };
void main() { v[gl_LocalInvocationIndex] = gl_SubgroupID; }
