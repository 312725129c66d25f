// Buffers, within a workgroup and between two. GROUPS 2
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
layout(binding = 2) coherent buffer Exchange { uint passed[128], last[2], total, done; } exchange;
layout(binding = 3) buffer Sums { uint float_sum; };

void main()
{
    uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x, group = gl_WorkGroupID.x;
    exchange.passed[i] = a[i];
#ifdef FIXED
    memoryBarrierBuffer();
#endif
    barrier();
    uint sum = exchange.passed[i ^ 63]; // race: 'exchange.passed' .* does not order buffer memory

#ifdef FIXED
    if (lane == 0)
        exchange.last[group] = group;
    atomicAdd(exchange.total, 1);
#else
    if (lane == 0)
        exchange.last[0] = group; // race: of workgroup \(1, 0, 0\).* of workgroup \(0, 0, 0\)
    exchange.total += 1; // race: 'exchange.total'
#endif

    // None of these races: one value, a write after a read and a barrier, and a compare-and-swap loop.
    exchange.done = 1;
    sum += b[i ^ 1];
    barrier();
    b[i] = sum;
    uint old = float_sum, guess;
    do {
        guess = old;
        old = atomicCompSwap(float_sum, guess, floatBitsToUint(uintBitsToFloat(guess) + 1.0));
    } while (old != guess);
}
