#version 450
// A hundred uniform values, more than there are shared registers, live through divergent control flow.
layout(local_size_x = 8) in;
layout(binding = 0) writeonly buffer Results { uint results[]; };
layout(push_constant) uniform Push { uint seed; };

#define FIVE(F, n) F(n) F(n + 1) F(n + 2) F(n + 3) F(n + 4)
#define TWENTY(F, n) FIVE(F, n) FIVE(F, n + 5) FIVE(F, n + 10) FIVE(F, n + 15)
#define ALL(F) TWENTY(F, 0) TWENTY(F, 20) TWENTY(F, 40) TWENTY(F, 60) TWENTY(F, 80)
#define DEFINE(n) v[n] = (gl_WorkGroupID.x + (n)) ^ seed;
#define STEP(n) v[n] = (v[n] << 1) ^ i;
#define MIX(n) x = (x + 1) ^ v[n];
#define LEAST(n) x = min(x + 1, v[n]);

void main()
{
    uint x = gl_LocalInvocationIndex, v[100];
    ALL(DEFINE)
    for (uint i = 0; i < (seed & 3) + 1; i++) {
        ALL(STEP)
    }
    if (x % 2 == 0) {
        ALL(MIX)
    } else {
        ALL(LEAST)
    }
    results[gl_GlobalInvocationID.x] = x;
}
