// Private arrays in each of their homes, and an atomic that one lane makes for its wave.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 64) in;
layout(scalar, binding = 0) buffer Data { uint total; uint data[64]; };

void main()
{
    uint id = gl_LocalInvocationID.x, x = data[id] + id;
    uint small[3], middling[24], table[6] = {3, 1, 4, 1, 5, 9};
    uint64_t wide[20];
    bool flags[70];
    for (uint i = 0; i < 70; i++) {
        flags[i] = (x + i) % 3 == 0;
        small[i % 3] = x + i;
        middling[i % 24] = x ^ i;
        wide[i % 20] = uint64_t(x) << i % 32;
    }
    small[x % 3] += table[x % 6];
    middling[x % 24] += small[id % 3];
    data[id] = middling[id % 24] + uint(flags[x % 70]) + uint(wide[x % 20] >> 20);
    if (id % 5 != 0)
        atomicAdd(total, x);
}
