#version 450
// Indexed arrays in full registers, half registers and private memory, in and around divergent loops,
// and tables in consts.
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 16) in;
layout(binding = 0) writeonly buffer Results { uvec4 results[16]; };
layout(binding = 1) uniform Rows { uvec4 rows[8]; };
layout(push_constant) uniform Push { uint words[8]; };

const uint table[12] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};

void main()
{
    uint id = gl_LocalInvocationIndex, small[12], second[60], large[100];
    uint16_t halves[9];
    for (uint i = 0; i < 12; i++)
        small[i] = id * i;
    for (uint i = 0; i < 9; i++)
        halves[i] = uint16_t(id + i);
    for (uint i = 0; i < 100; i++)
        large[(i + id) % 100] = second[(i + id) % 60] = i;
    for (uint i = 0; i < id; i++) {
        uint before = small[(i * 5) % 12];
        small[(id + i) % 12] += table[i % 12] ^ words[i % 8];
        if (i % 3 == 0)
            small[4] = before + small[(i * 5) % 12];
        else
            halves[i % 9] += uint16_t(rows[i % 8][id % 4]);
    }
    results[id] = uvec4(small[id % 12] + small[4], halves[(id * 2) % 9], second[id * 3], large[id * 6]);
}
