#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uvec4 vectors[]; };

void main()
{
    uint i = gl_LocalInvocationID.x;
    uvec4 kept[64];
    for (uint j = 0; j < vectors[i].x; j++)
        kept[j] = vectors[j + i];
    vectors[i] = kept[vectors[i].y];
}
