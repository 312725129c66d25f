#version 450
// A uniform loop of integer arithmetic.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x, h = x[i];
    for (uint round = 0; round < 48; round++)
        h = (h ^ h >> 15) * 0x2c1b3c6du + round;
    y[i] = h >> 8;
}
