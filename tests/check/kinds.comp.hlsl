// One of each kind, in HLSL, whose variables glslang's optimizer would hide.
StructuredBuffer<uint> source : register(t0);
RWStructuredBuffer<uint> result : register(u1);
groupshared uint tile[64];

[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex)
{
    tile[i] = source[i];
#ifdef FIXED
    GroupMemoryBarrierWithGroupSync();
    uint bias = 0, step = 0;
#else
    uint bias, step = 1;
#endif
    uint sum = tile[63 - i]; // race: 'tile'
    sum += bias; // uninitialized: 'bias'
    result[i + 192 + step] = sum; // out-of-bounds: index 256 is outside 'result', of 256
    if (i >= step)
        GroupMemoryBarrierWithGroupSync(); // divergent-barrier: does not come
}
