#version 450
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
layout(location = 0) in vec4 position;
layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec3 at;
layout(location = 1) flat out uint n;

void main()
{
    n = data[gl_VertexIndex + gl_InstanceIndex];
    at = position.xyw + read_images(n, position.xyz).xyz * table[n].x;
    gl_Position = vec4(gl_VertexIndex % 2 * 2 - 1, gl_VertexIndex / 2 * 2 - 1, position.z, 1);
    gl_PointSize = position.x;
    gl_ClipDistance[0] = position.y;
}
