#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint v[]; } data[4];

void main()
{
    uint i = gl_LocalInvocationID.x;
    data[0].v[i] = data[1].v.length() + data[2].v.length();
}
