#version 450
#extension GL_AMD_gcn_shader : require
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_EXT_shader_realtime_clock : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { u64vec4 results[]; };
void main()
{
    uint lane = gl_GlobalInvocationID.x;
    results[lane] = u64vec4(timeAMD(), clockRealtimeEXT(), lane, 0);
}
