// Whole waves go their own ways, in another way in each workgroup. GROUPS 3
#version 450
layout(local_size_x = 256) in;

void main()
{
#ifdef FIXED
    uint side = gl_WorkGroupID.x % 2;
#else
    uint side = gl_LocalInvocationID.x / 128;
#endif
    if (gl_WorkGroupID.x == 0) {
        if (side == 0)
            barrier(); // divergent-barrier: invocation \(128, 0, 0\) .* has ended
    } else if (gl_WorkGroupID.x == 1) {
        if (side == 0)
            barrier(); // divergent-barrier: waits at another, at \S*:19
        else
            barrier();
    } else {
        for (uint k = 0; k < 2; k++) {
            if (k == side)
                barrier(); // divergent-barrier: another iteration
        }
    }
}
