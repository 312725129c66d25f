#version 450
#extension GL_EXT_spirv_intrinsics : require
// DenormFlushToZero, for 32 bits.
spirv_execution_mode(capabilities = [4465], 4460, 32);
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { vec4 vectors[]; };

void main()
{
    vec4 v = vectors[gl_LocalInvocationID.x];
    vectors[gl_LocalInvocationID.x] = vec4(min(v.x, v.y), -v.z, abs(v.w), clamp(v.x, 0.0, 1.0));
}
