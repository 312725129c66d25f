#version 450
#extension GL_EXT_shader_atomic_float : require
layout(binding = 0) buffer Data { float sum; };
layout(location = 0) in float a;
layout(location = 0) out vec4 color;

void main()
{
    color = vec4(dFdx(a), atomicAdd(sum, a), 0, 0);
}
