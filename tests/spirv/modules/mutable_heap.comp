#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 8) in;
layout(binding = 0) uniform texture2D heapTextures[];
layout(binding = 0) buffer Slot { vec4 v[]; } heapBuffers[];
layout(push_constant) uniform Handles { uint from, to; };
void main() { heapBuffers[to].v[gl_LocalInvocationIndex] = texelFetch(heapTextures[from], ivec2(gl_LocalInvocationIndex, 0), 0); }
