// The last invocation loads past the end. GROUPS 4
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
#ifdef FIXED
    b[i] = a[(i + 1) % a.length()];
#else
    b[i] = a[i + 1]; // out-of-bounds: index 256 is outside 'a', .* \(63, 0, 0\) of workgroup \(3,
#endif
}
