#version 460
// Elementary functions at 16 bits, conversions, and packing.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { float results[64][12]; };

void main()
{
    uint i = gl_LocalInvocationIndex, n = 0;
    float x = (float(i) - 31.5) / 4.0;
    float16_t h = float16_t(abs(x));
    results[i][n++] = inversesqrt(h);
    results[i][n++] = log2(h);
    results[i][n++] = exp2(-h);
    results[i][n++] = roundEven(x * 4.0);
    results[i][n++] = sign(x) * ceil(x) + trunc(x);
    results[i][n++] = float(int(x)) + float(int16_t(x)) + float(uint16_t(h));
    results[i][n++] = clamp(x * 0.3, 0.0, 1.0);
    results[i][n++] = sin(x) + 2.0 * cos(x);
    results[i][n++] = unpackHalf2x16(packHalf2x16(vec2(x, -x))).y;
    results[i][n++] = unpackSnorm4x8(packSnorm4x8(vec4(x / 9.0))).z;
}
