#version 450
// Hillis and Steele's scan in place, with no barrier between a step's reads and its writes.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { uint values[]; };
shared uint sums[gl_WorkGroupSize.x];
void main() {
    uint t = gl_LocalInvocationID.x;
    sums[t] = values[t];
    barrier();
    for (uint d = 1; d < gl_WorkGroupSize.x; d *= 2) {
        uint left = t >= d ? sums[t - d] : 0;
#ifdef FIXED
        barrier();
#endif
        sums[t] += left; // race: 'sums' is written by .* read at \S+:11
        barrier();
    }
    values[t] = sums[t];
}
