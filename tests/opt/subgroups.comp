// Subgroup operations at widths that no target has, with some lanes away.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
layout(local_size_x = 64) in;
layout(scalar, binding = 0) buffer Data { uint64_t data[64][6]; };

void main()
{
    uint id = gl_LocalInvocationID.x;
    uint64_t x = data[id][0] * 0x9e3779b97f4a7c15ul + id;
    data[id][0] = subgroupShuffleXor(x, 5);
    if (id % 3 == 1)
        return;
    data[id][1] = subgroupAdd(x);
    data[id][2] = subgroupExclusiveMax(x) ^ subgroupInclusiveXor(x);
    data[id][3] = subgroupClusteredMin(x, 4);
    data[id][4] = uint64_t(subgroupExclusiveMin(int8_t(x >> 40)));
    data[id][5] = uint64_t(subgroupInclusiveXor(x % 3 == 0)) + x / (x >> 37 | 1ul) + x % 1000000007ul;
}
