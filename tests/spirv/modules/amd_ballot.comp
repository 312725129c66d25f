#version 450
#extension GL_AMD_shader_ballot : require
#extension GL_ARB_shader_ballot : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint v[]; };
void main() {
    uint x = v[gl_GlobalInvocationID.x];
    v[gl_GlobalInvocationID.x] = mbcntAMD(ballotARB(x > 3u)) + swizzleInvocationsAMD(x, uvec4(1, 0, 3, 2));
}
