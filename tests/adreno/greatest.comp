#version 450
// Moves of the greatest integer stand beside moves of registers, as if they could be one repeated move.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { ivec4 v[]; };

void main()
{
    int i = int(gl_GlobalInvocationID.x);
    v[i] = ivec4(0x7fffffff, i, 0x7fffffff, i);
}
