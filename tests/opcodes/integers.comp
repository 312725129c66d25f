#version 460
// Integer operations that few real shaders use, each of which has an opcode of its own somewhere.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Inputs { uvec4 inputs[64]; };
layout(binding = 1) buffer Results { uint results[64][24]; };
layout(binding = 2) uniform Table { uvec4 table[16]; };

void main()
{
    uint i = gl_LocalInvocationIndex, n = 0, high, low, carry;
    uvec4 v = (inputs[i] + i) * uvec4(0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f);
    int16_t a = int16_t(v.x), b = int16_t(v.y), c = int16_t(v.z);
    results[i][n++] = bitfieldReverse(v.x);
    results[i][n++] = findLSB(v.y << i % 32);
    results[i][n++] = findMSB(v.y >> i % 32);
    results[i][n++] = findMSB(int(v.z) >> i % 32);
    results[i][n++] = bitCount(v.w);
    results[i][n++] = bitfieldExtract(int(v.x), int(i % 16), int(i / 4));
    results[i][n++] = bitfieldInsert(v.x, v.y, int(i % 16), int(i / 4));
    umulExtended(v.x, v.y, high, low);
    results[i][n++] = high;
    results[i][n++] = low;
    results[i][n++] = uaddCarry(v.z, v.w, carry) + carry;
    results[i][n++] = v.x / (v.y >> 20 | 1);
    results[i][n++] = int(v.x) / int(v.z >> 12 | 1);
    results[i][n++] = uint(a + b + c);
    results[i][n++] = uint(a * b - c);
    results[i][n++] = uint(abs(a) >> (c & 15s));
    results[i][n++] = uint(max(a, b)) ^ uint(min(uint16_t(b), uint16_t(c)));
    results[i][n++] = uint(int8_t(v.x)) + uint(uint8_t(v.y));
    results[i][n++] = (v.x & 0xfff) * (v.y & 0xfff) + v.z;
    results[i][n++] = uint((pack64(v.xy) << i) * pack64(v.zw) >> 29);
    results[i][n++] = table[3].y + table[9].w * table[i % 16].z;
}
