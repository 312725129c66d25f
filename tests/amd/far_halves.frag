#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_AMD_gpu_shader_half_float : require
layout(location = 0) out vec4 color;
layout(binding = 0) volatile buffer Data { uint words[]; };

void main()
{
    uint base = uint(gl_FragCoord.x);
    float16_t kept[140];
#define TEN(f, n) f(n) f(n + 1) f(n + 2) f(n + 3) f(n + 4) f(n + 5) f(n + 6) f(n + 7) f(n + 8) f(n + 9)
#define SEVENTY(f, n) TEN(f, n) TEN(f, n + 10) TEN(f, n + 20) TEN(f, n + 30) TEN(f, n + 40) TEN(f, n + 50) TEN(f, n + 60)
#define LOAD(n) kept[n] = unpackFloat2x16(words[base + n]).x;
#define ADD(n) sum = sum * dFdx(kept[139 - (n)]);
    SEVENTY(LOAD, 0) SEVENTY(LOAD, 70)
    float16_t sum = float16_t(1);
    SEVENTY(ADD, 0) SEVENTY(ADD, 70)
    color = vec4(sum);
}
