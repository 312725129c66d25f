#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Neighbours may write the bytes and components beside each other's, but not a word that they share.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(binding = 1) buffer Words { uint words[]; };
layout(binding = 2) buffer Matrices { layout(row_major) mat4 matrices[]; };
shared f16vec4 halves[16];
shared vec3 normals[16];
void main() {
    uint t = gl_LocalInvocationIndex;
    halves[t / 4][t % 4] = float16_t(t);
    if (t < 48)
        normals[t / 3][t % 3] = t;
    if (t < 16)
        matrices[t / 4][t % 4] = vec4(t);
    barrier();
    bytes[t] = uint8_t(dot(vec3(halves[t % 16].xyz), normals[t % 16]));
#ifdef FIXED
    atomicOr(words[t / 32], 1u << t % 32);
#else
    words[t / 32] |= 1u << t % 32; // race: 'words'
#endif
}
