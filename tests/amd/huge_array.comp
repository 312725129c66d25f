#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint words[]; };

void main()
{
    uint copy[LENGTH];
    copy[words[0]] = words[1];
    copy[words[2]] = 7;
    words[gl_LocalInvocationIndex] = copy[words[3]];
}
