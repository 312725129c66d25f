#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 1024) in;
layout(binding = 0) buffer Data { uvec4 data[]; };

void main()
{
    uint id = gl_LocalInvocationIndex;
    uvec4 kept[12];
    [[unroll]] for (int i = 0; i < 12; i++)
        kept[i] = data[id + 1024 * i];
    barrier();
    [[unroll]] for (int i = 0; i < 12; i++)
        data[(id ^ 1) + 1024 * i] = kept[i];
}
