// A return before a barrier.
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
shared uint s[256];
void main() {
    uint i = gl_LocalInvocationID.x;
#ifndef FIXED
    if (i >= 200u) return;
#endif
    s[i] = a[i];
    barrier(); // divergent-barrier: invocation \(200, 0, 0\)
    if (i < 200u) b[i] = s[199u - i];
}
