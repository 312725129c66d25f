#version 450
// One multiply-add for each element: bound by memory.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    y[i] = 2.5 * x[i] + 1.0;
}
