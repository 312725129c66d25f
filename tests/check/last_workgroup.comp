// The last workgroup to finish reads what the others wrote, in GLSL's older memory model. GROUPS 3
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) coherent buffer Out { uint b[]; };
layout(binding = 3) coherent buffer Count { uint finished; };
shared bool is_last;

void main()
{
    uint lane = gl_LocalInvocationID.x;
    b[gl_GlobalInvocationID.x] = a[lane];
#ifdef FIXED
    memoryBarrierBuffer();
#else
    groupMemoryBarrier();
#endif
    barrier();
    if (lane == 0) {
        is_last = atomicAdd(finished, 1) == 2;
        if (is_last)
            finished = 0;
    }
    barrier();
    if (is_last)
        b[192 + lane] = b[63 - lane] + b[64 + lane] + b[128 + lane]; // race: 'b' .* no release and acquire
}
