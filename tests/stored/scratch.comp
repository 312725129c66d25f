#version 450
// An array too large for registers, for the statistics that have scratch_bytes.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    uint table[256];
    for (uint i = 0; i < data[0]; i++)
        table[data[i] & 255u] = i;
    data[gl_GlobalInvocationID.x] = table[gl_GlobalInvocationID.x & 255u];
}
