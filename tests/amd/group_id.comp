#version 450
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint words[]; };

void main()
{
    words[gl_LocalInvocationID.x] = gl_WorkGroupID.x;
}
