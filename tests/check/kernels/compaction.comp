#version 450
// GROUPS 4
// Compaction through a list in workgroup memory. Its base is read before the barrier that publishes it.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Items { uint items[]; };
layout(binding = 3) buffer Kept { uint count; uint kept[]; };
shared uint list[64], listed, base;
void main() {
    uint t = gl_LocalInvocationIndex;
    if (t == 0)
        listed = 0;
#ifdef FIXED
    barrier();
#else
    memoryBarrierShared();
#endif
    uint item = items[gl_GlobalInvocationID.x];
    if (item % 3 == 0)
        list[atomicAdd(listed, 1)] = item; // race: 'listed' is atomically written .* written at \S+:11
    barrier();
    if (t == 0)
        base = atomicAdd(count, listed);
    barrier();
    if (t < listed)
        kept[base + t] = list[t];
}
