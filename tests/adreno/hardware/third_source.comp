#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { float table[8], scale; };
layout(binding = 0) buffer Data { float v[]; };

void main()
{
    uint i = gl_LocalInvocationID.x;
    v[i] = v[i] * scale + table[i & 7];
}
