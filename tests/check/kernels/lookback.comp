#version 450
#extension GL_KHR_memory_scope_semantics : require
// GROUPS 4
// A chained scan: each workgroup spins on the flag of the one before, which must release its sum.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 3) coherent buffer State { uint ticket; uint ready[4]; uint prefix[4]; };
shared uint part, sum, before;
void main() {
    uint t = gl_LocalInvocationIndex;
    if (t == 0) {
        part = atomicAdd(ticket, 1);
        sum = 0;
    }
    barrier();
    atomicAdd(sum, values[part * 64 + t]);
    barrier();
    if (t == 0) {
        before = 0;
        if (part > 0) {
            while (atomicOr(ready[part - 1], 0) == 0) {}
            memoryBarrierBuffer();
            before = prefix[part - 1];
        }
        prefix[part] = before + sum; // race: 'prefix' .* no release and acquire
#ifdef FIXED
        memoryBarrierBuffer();
#endif
        atomicExchange(ready[part], 1);
    }
    barrier();
    values[part * 64 + t] += before;
}
