#version 450
// Every attribute and all 32 outputs, of which the position is one,
// with halves about and more live values than registers.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define FOUR(F, n) F(n) F(n + 1) F(n + 2) F(n + 3)
#define ALL(F) FOUR(F, 0) FOUR(F, 4) FOUR(F, 8) FOUR(F, 12) FOUR(F, 16) FOUR(F, 20) FOUR(F, 24) FOUR(F, 28)
layout(location = 0) in vec4 a[32];
layout(location = 0) out vec4 o[31];

void main()
{
    float16_t h = float16_t(gl_VertexIndex & 1);
    vec4 t[32];
#define START(k) t[k] = a[k] * a[(k + 11) % 32].yzwx;
    ALL(START)
    for (int j = 0; j < (gl_VertexIndex & 3); j++) {
        h *= h;
#define STEP(k) t[k] = max(t[k], a[k]);
        ALL(STEP)
    }
#define FINISH(k) if (k < 31) o[min(k, 30)] = t[k];
    ALL(FINISH)
    gl_Position = t[31] + vec4(h);
}
