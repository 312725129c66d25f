#version 450
// Loops nested too deeply for the syncs and for liveness to settle. Each goes round once more, the first time
// that it is reached, with a load of its own on the way.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { uint given[64]; };
layout(binding = 1) buffer Out { uint results[]; };

#define LOOP(level, body) { uint loaded = 0u; do { sum = sum * 3u + loaded; body \
    again = (todo & 1u << (level)) != 0u; todo &= ~(1u << (level)); loaded = given[(sum + id) & 63u]; } while (again); }
#define TWO(level, body) LOOP(level, LOOP(level + 1, body))
#define EIGHT(level, body) TWO(level, TWO(level + 2, TWO(level + 4, TWO(level + 6, body))))

void main()
{
    uint id = gl_GlobalInvocationID.x, sum = id, todo = ~(gl_NumWorkGroups.x << 31);
    bool again;
    EIGHT(0, EIGHT(8, EIGHT(16, sum ^= id;)))
    results[id] = sum;
}
