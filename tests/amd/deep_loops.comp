#version 450
// Loops nested too deeply for the waits to settle. Each ends with a load and a store to workgroup memory, and the
// next turn starts with a barrier and a use of the load.
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint limit; };
shared uint near[128];

#define LOOP(body) { uint loaded = 0u; do { barrier(); sum = sum * 3u + loaded; body \
    loaded = words[sum & 63u]; near[id] = sum; } while (++count < limit); }
#define FOUR(body) LOOP(LOOP(LOOP(LOOP(body))))

void main()
{
    uint id = gl_LocalInvocationIndex, sum = id, count = 0u;
    FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(sum ^= id;))))))
    barrier();
    words[64 + id] = sum + near[id ^ 64u];
}
