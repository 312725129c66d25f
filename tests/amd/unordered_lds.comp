#version 460
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint own[256];
void main()
{
    uint lane = gl_LocalInvocationIndex;
    own[2 * lane] = lane;
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    data[lane] = own[2 * lane + data[lane]];
}
