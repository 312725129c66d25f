// GROUPS 2
// A histogram that clears half of its bins, and adds them up without an atomic.
[[vk::binding(0)]] StructuredBuffer<uint> Samples;
[[vk::binding(3)]] RWStructuredBuffer<uint> Histogram;
groupshared uint Bins[128];
[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint index : SV_GroupIndex) {
    Bins[index] = 0;
#ifdef FIXED
    Bins[index + 64] = 0;
#endif
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(Bins[Samples[id.x % 64] % 128], 1); // uninitialized: 'Bins'
    GroupMemoryBarrierWithGroupSync();
#ifdef FIXED
    InterlockedAdd(Histogram[index], Bins[index + 1]);
#else
    Histogram[index] += Bins[index + 1]; // race: 'Histogram' .* workgroup
#endif
}
