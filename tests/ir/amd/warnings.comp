#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { mat4 m[]; } data[4];
layout(binding = 1) uniform Scale { mat4 a, b; };

void main()
{
    uint id = gl_LocalInvocationID.x;
    float table[64];
    for (uint i = 0; i < id; i++)
        table[i] = data[0].m[i][0][0];
    mat4 m = data[nonuniformEXT(id & 3)].m[id];
    for (uint i = 0; i < id; i++)
        m = a * m * b * table[i * i & 63];
    data[1].m[id] = m;
}
