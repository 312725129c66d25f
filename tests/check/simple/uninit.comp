// A sum that is never cleared.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
shared uint total;
void main() {
    uint i = gl_LocalInvocationID.x;
#ifdef FIXED
    if (i == 0) total = 0;
    barrier();
    atomicAdd(total, a[i]);
#else
    atomicAdd(total, a[i]); // uninitialized: 'total' .* invocation
#endif
    barrier();
    b[i] = total;
}
