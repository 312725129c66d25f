#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// A scan of two levels, which has room for more subgroups than there are.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 3) buffer Total { uint total; };
shared uint totals[32];
void main() {
    uint t = gl_LocalInvocationIndex;
    uint inclusive = subgroupInclusiveAdd(values[t]);
    if (gl_SubgroupInvocationID == gl_SubgroupSize - 1)
        totals[gl_SubgroupID] = inclusive;
    barrier();
    if (gl_SubgroupID == 0 && gl_SubgroupInvocationID < 32) {
        uint own = totals[gl_SubgroupInvocationID]; // uninitialized: 'totals'
        totals[gl_SubgroupInvocationID] = subgroupExclusiveAdd(own);
#ifdef FIXED
        own = gl_SubgroupInvocationID < gl_NumSubgroups ? own : 0;
#endif
        own = subgroupAdd(own);
        if (subgroupElect())
            total = own;
    }
    barrier();
    values[t] = inclusive + totals[gl_SubgroupID];
}
