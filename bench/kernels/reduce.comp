#version 450
// A sum over each workgroup, with a barrier at every level.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float partial[256];

void main()
{
    uint i = gl_LocalInvocationID.x;
    partial[i] = x[gl_GlobalInvocationID.x];
    for (uint step = 128; step > 0; step /= 2) {
        barrier();
        if (i < step)
            partial[i] += partial[i + step];
    }
    if (i == 0)
        y[gl_WorkGroupID.x] = partial[0];
}
