// A store to one array lands in the next.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
shared uint s[64];
shared uint t[64];
void main() {
    uint i = gl_LocalInvocationID.x;
    s[i] = 0u; t[i] = 7u; barrier();
#ifdef FIXED
    s[(i + 1) % 64] = a[i];
#else
    s[i + 1] = a[i]; // out-of-bounds: index 64 is outside 's', .* \(63, 0, 0\)
#endif
    barrier();
    b[i] = s[i] + t[i];
}
