#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint v[]; };

void main()
{
    v[gl_GlobalInvocationID.x] = subgroupInclusiveMul(uint16_t(v[gl_GlobalInvocationID.x]));
}
