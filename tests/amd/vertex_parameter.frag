#version 450
#extension GL_AMD_shader_explicit_vertex_parameter : require
layout(constant_id = 0) const int part = 0;
layout(location = 0) __explicitInterpAMD in float given;
layout(location = 0) out vec3 color;
void main()
{
    if (part == 0)
        color = vec3(interpolateAtVertexAMD(given, 0), interpolateAtVertexAMD(given, 1), interpolateAtVertexAMD(given, 2));
    else if (part == 1)
        color = gl_BaryCoordSmoothAMD.xyx;
    else
        color = gl_BaryCoordPullModelAMD;
}
