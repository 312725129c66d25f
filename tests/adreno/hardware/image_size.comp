#version 450
// At -O0 the instruction after resinfo has idle slots before it.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { int v[]; };
layout(binding = 1, r32i) uniform iimage2D picture;

void main()
{
    int before = int(gl_LocalInvocationID.x) + 3, width = imageSize(picture).x;
    v[0] = (before ^ 5) + width;
}
