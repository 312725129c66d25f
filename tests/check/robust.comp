// Robust access covers the end of a buffer, and nothing within it. FLAGS --robust
#version 450
layout(binding = 0) buffer In { uint head[4], a[]; };
layout(binding = 1) buffer Out { uint b[]; };
#ifdef FIXED
const uint ONE = 0;
#else
const uint ONE = 1;
#endif

void main()
{
    uint p[2] = uint[2](a[1000], head[1000 * head[0]]), more = ONE * head[0];
    b[1000] = 1;
    b[0] = head[3 + more]; // out-of-bounds: 'head'
    b[1] = p[1 + more]; // out-of-bounds: 'p'
}
