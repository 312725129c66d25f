#version 450
#extension GL_GOOGLE_include_directive : require
#include "inputs.glsl"
layout(location = 0) in vec3 at;
layout(location = 1) flat in uint n;
layout(location = 0) out vec4 color;

void main()
{
    color = texture(flat_images[1], at.xy) + texture(cube, dFdxFine(at)) + textureQueryLod(cube, at).x;
    color.xyz += interpolateAtSample(at, int(n)) + gl_FragCoord.xyw;
    if (gl_FragCoord.x < pushed[n] || gl_SampleMaskIn[0] == 0)
        discard;
    atomicAdd(data[n + 80], 1);
    gl_FragDepth = read_images(n, at).x;
}
