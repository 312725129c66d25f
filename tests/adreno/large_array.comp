#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint v[]; };

void main()
{
    uint a[LENGTH];
    a[v[0] % LENGTH] = 1u;
    v[2] = a[v[1] % LENGTH];
}
