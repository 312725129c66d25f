// Has a parameter for nearly every input that a fragment shader may read. The primitive ID and a layer make 32.
#version 450
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) out vec4 varyings[27];
out float gl_ClipDistance[8];

void main()
{
    gl_Position = vec4(gl_VertexIndex);
    gl_ViewportIndex = gl_VertexIndex;
    for (int i = 0; i < 27; i++)
        varyings[i] = vec4(gl_VertexIndex + i);
    for (int i = 0; i < 8; i++)
        gl_ClipDistance[i] = gl_VertexIndex + i;
}
