// An index may differ between workgroups and iterations, but not within a workgroup. GROUPS 2
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 256) in;
layout(binding = 4) readonly buffer Table { uint v[]; } tables[2];
layout(binding = 1) buffer Out { uint b[]; };
#ifdef FIXED
#define MARK nonuniformEXT
#else
#define MARK
#endif

void main()
{
    uint i = gl_LocalInvocationIndex;
    uint sum = tables[MARK(i & 1)].v[i]; // non-uniform: 'tables' is 0 in invocation .* and 1 in invocation
    sum += tables[MARK(i / 128)].v[i]; // non-uniform: lacks NonUniform
    for (uint k = 0; k < 2; k++)
        sum += tables[k ^ gl_WorkGroupID.x].v[i];
    atomicAdd(b[i], sum);
}
