// A missing barrier.
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
shared uint s[256];
void main() {
    uint i = gl_LocalInvocationID.x;
    s[i] = a[i];
#ifdef FIXED
    barrier();
    b[i] = s[i / 2u];
#else
    b[i] = s[i / 2u]; // race: 's' is read by invocation .* written at \S+:9 by invocation
#endif
}
