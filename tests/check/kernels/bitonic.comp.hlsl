// A bitonic sort whose barrier is inside the test that picks one of each pair.
[[vk::binding(0)]] RWByteAddressBuffer Keys;
groupshared uint Tile[128];
void Order(inout uint low, inout uint high) {
    uint least = min(low, high);
    high = max(low, high);
    low = least;
}
[numthreads(128, 1, 1)]
void main(uint index : SV_GroupIndex) {
    Tile[index] = Keys.Load(4 * index) * 2654435761u;
    GroupMemoryBarrierWithGroupSync();
    for (uint k = 2; k <= 128; k *= 2) {
        for (uint j = k / 2; j > 0; j /= 2) {
            uint partner = index ^ j;
            if (partner > index) {
                if (index & k)
                    Order(Tile[partner], Tile[index]);
                else
                    Order(Tile[index], Tile[partner]);
#ifndef FIXED
                GroupMemoryBarrierWithGroupSync(); // divergent-barrier: invocation
#endif
            }
#ifdef FIXED
            GroupMemoryBarrierWithGroupSync();
#endif
        }
    }
    Keys.Store(4 * index, Tile[index]);
}
