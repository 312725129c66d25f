// A divergent index with no NonUniform. FLAGS --buffer=0:0:1=counting --buffer=0:0:2=counting --buffer=0:0:3=counting
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint v[]; } tables[4];
layout(binding = 1) writeonly buffer Out { uint o[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
#ifdef FIXED
    o[i] = tables[nonuniformEXT(i & 3u)].v[i];
#else
    o[i] = tables[i & 3u].v[i]; // non-uniform: 'tables' is 0 in invocation .* and 1 in invocation
#endif
}
