#version 450
#extension GL_AMD_shader_trinary_minmax : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { vec4 v[]; };
void main() {
    vec4 x = v[gl_GlobalInvocationID.x];
    v[gl_GlobalInvocationID.x] = vec4(min3(x.x, x.y, x.z), mid3(x.x, x.y, x.z), max3(x.x, x.y, x.z), x.w);
}
