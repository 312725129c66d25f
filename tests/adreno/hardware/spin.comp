#version 450
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 128) in;
layout(binding = 0) coherent buffer Data { uint flag, v[]; };

void main()
{
    uint turns = 0;
    while (atomicLoad(flag, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) == 0)
        turns++;
    v[gl_LocalInvocationID.x] = turns + subgroupBroadcastFirst(flag);
}
