#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };

void main()
{
    data[gl_LocalInvocationID.x] = sin(data[gl_LocalInvocationID.x]);
}
