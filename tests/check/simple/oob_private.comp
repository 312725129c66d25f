// Data index a private array.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
void main() {
    uint i = gl_LocalInvocationID.x;
    uint p[4] = uint[4](a[0], a[1], a[2], a[3]);
#ifdef FIXED
    b[i] = p[a[i] & 3];
#else
    b[i] = p[a[i]]; // out-of-bounds: index 4 is outside 'p', .* \(3, 0, 0\)
#endif
}
