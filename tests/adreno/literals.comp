#version 450
// An element read at a constant index reaches selection as a literal, whose modifiers are then worked out.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { int v[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    int a[8];
    for (int k = 0; k < 8; k++)
        a[k] = k;
    a[v[i] & 7] = 2;
    a[1] = -5;
    v[i] = abs(a[1]) + a[v[i] & 7];
}
