#version 460
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 256) in;
layout(binding = 0) coherent buffer Flags { uint flags[]; };
layout(binding = 1) buffer Data { uint data[]; };
shared uint near[256];

void main()
{
    uint lane = gl_LocalInvocationIndex;
    data[lane] = flags[lane + 256];
    near[lane] = lane;
    barrier();
    memoryBarrier(gl_ScopeWorkgroup, gl_StorageSemanticsShared | gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    flags[lane] = 1;
    uint seen = flags[lane ^ 64];
    memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
    data[lane] += seen + near[lane ^ 64];
}
