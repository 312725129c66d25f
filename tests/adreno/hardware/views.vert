#version 450
#extension GL_EXT_multiview : require
layout(binding = 0) buffer Data { uint v[]; };

void main()
{
    if (gl_ViewIndex == 1)
        v[gl_VertexIndex] = 1;
    gl_Position = vec4(1);
}
