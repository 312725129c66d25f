#version 450
layout(local_size_x = 60) in;
layout(binding = 0) buffer Data { uint words[]; };

void main()
{
    uint i = gl_LocalInvocationID.x;
    bool chosen = words[i] > 4;
    words[i + 64] = chosen ? 3 : i;
    if (chosen)
        words[i + 128] = i;
    words[i + 192] = i;
}
