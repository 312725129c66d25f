// Structured and raw buffers, with a result that one path of a function leaves unset.
struct Particle { float3 position; float age; float3 velocity; uint cell; };
[[vk::binding(0)]] RWStructuredBuffer<Particle> Particles;
[[vk::binding(1)]] ByteAddressBuffer Cells;
[[vk::binding(2)]] cbuffer Forces { float4 Wells[4]; uint4 Counts; };
void Bounce(float3 position, uint index, out float3 normal, out bool hit) {
#ifdef FIXED
    normal = 0;
#endif
    hit = index % 3 == 0;
    if (hit)
        normal = float3(0, 1, 0);
}
#ifdef FIXED
#define LAST 0
#else
#define LAST 1
#endif
[numthreads(32, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    Particle p = Particles[id.x];
    for (uint i = 0; i < 4 + LAST; i++)
        p.velocity += Wells[i].xyz; // out-of-bounds: index 4 is outside 'Wells'
    p.cell = Cells.Load4(32 * id.x + 16 + 4 * LAST).w; // out-of-bounds: 'Cells'
    float3 normal;
    bool hit;
    Bounce(p.position, id.x, normal, hit);
    p.velocity += normal; // uninitialized: 'normal'
    Particles[id.x] = p;
}
