#version 450
// Twenty registers of system values lie ahead of the prefetches.
layout(binding = 0) uniform sampler2D images[3];
layout(binding = 1) uniform mediump sampler2D narrow;
layout(location = 0) in vec2 uv;
layout(location = 1) centroid in float b;
layout(location = 2) sample in float c;
layout(location = 3) noperspective in float d;
layout(location = 4) noperspective centroid in float e;
layout(location = 5) noperspective sample in float f;
layout(location = 0) out vec4 color;
layout(location = 1) out mediump vec4 second;

void main()
{
    color = texture(images[0], uv) + texture(images[1], uv) + texture(images[2], uv) + gl_FragCoord;
    color += b + c + d + e + f + interpolateAtOffset(b, uv);
    color += float(gl_FrontFacing) + gl_SampleID + gl_SampleMaskIn[0];
    second = texture(narrow, uv);
}
