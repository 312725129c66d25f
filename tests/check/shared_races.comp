// Workgroup memory, between waves and within one.
#version 450
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
shared uint halves[256], reused[256], pairs[256], fenced[256], winner, count, flag, same;
shared uint8_t bytes[256];

#ifdef FIXED
#define FIX(statement) statement
#else
#define FIX(statement)
#endif

void main()
{
    uint i = gl_LocalInvocationID.x, sum = 0;
    halves[i] = a[i];
    FIX(barrier());
    sum += halves[i / 2]; // race: 'halves' is read by invocation .* written at \S*:20 by invocation .* no barrier

    for (uint turn = 0; turn < 2; turn++) {
        reused[i] = a[i] + turn;
        barrier();
        sum += reused[255 - i]; // race: 'reused' is read .* written at \S*:25
        FIX(barrier());
    }

    pairs[i] = a[i];
    FIX(subgroupBarrier());
    sum += pairs[i ^ 1]; // race: 'pairs'

    fenced[i] = a[i];
    memoryBarrierShared();
    FIX(barrier());
    sum += fenced[i ^ 2]; // race: 'fenced'

    FIX(if (i == 77))
    winner = i; // race: 'winner' is written by .* written at \S*:41

    count = 0;
    FIX(barrier());
    atomicAdd(count, 1); // race: 'count' is atomically written .* written at \S*:43
    FIX(barrier());
    if (i == 255)
        sum += count; // race: 'count' is read .* atomically written at \S*:45

    if (a[i] > 7)
        flag = 1;
    FIX(barrier());
    sum += flag; // race: 'flag'

    // Neither neighbouring bytes race, nor stores of one value with the reads that follow them.
    bytes[i] = uint8_t(i);
    same = 5;
    b[i] = sum + same + bytes[i];
}
