#version 450
// A tree reduction whose last steps trust a wave to run in step.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 3) writeonly buffer Sums { uint sums[]; };
shared uint partial[128];
void main() {
    uint t = gl_LocalInvocationIndex;
    partial[t] = values[t] + values[t + 128];
    barrier();
    for (uint stride = 64; stride > 0; stride >>= 1) {
        if (t < stride)
            partial[t] += partial[t + stride]; // race: 'partial' .* and .* no barrier between
#ifndef FIXED
        if (stride > 16)
#endif
            barrier();
    }
    if (t == 0)
        sums[gl_WorkGroupID.x] = partial[0];
}
