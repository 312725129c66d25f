// A scan whose loads are guarded by ?: and &&, which HLSL evaluates in full; one guard is off by one.
[[vk::binding(0)]] StructuredBuffer<uint> Values;
[[vk::binding(3)]] RWStructuredBuffer<uint2> Result;
groupshared uint Sums[64];
groupshared uint2 Pairs[64];
static const uint Weights[3] = {1, 2, 1};
#ifdef FIXED
#define SLACK 0
#else
#define SLACK 1
#endif
[numthreads(8, 8, 1)]
void main(uint t : SV_GroupIndex) {
    Sums[t] = t + 200 < 256 ? Values[t + 200] : 0;
    Pairs[t] = t;
    GroupMemoryBarrierWithGroupSync();
    for (uint d = 1; d < 64; d *= 2) {
        uint left = t >= d ? Sums[t - d] : 0;
        GroupMemoryBarrierWithGroupSync();
        Sums[t] += left;
        GroupMemoryBarrierWithGroupSync();
    }
    uint2 pair = t > 0 ? (t < 63 ? Pairs[t - 1] + Pairs[t + 1] : 1) : 0;
    if (t == 0 || Sums[t - 1] < Sums[t])
        pair.x += t < 63 ? Sums[Pairs[t + 1].x] : 0;
    if (t < 63 + SLACK && Sums[t + 1] > 3) // out-of-bounds: index 64 is outside 'Sums'
        pair.y += Weights[t % (3 + SLACK)]; // out-of-bounds: index 3 is outside a constant
    Result[t] = pair;
}
