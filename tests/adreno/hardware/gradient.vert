#version 450
layout(binding = 0) uniform sampler2D heights;
layout(location = 0) in vec4 place;

void main()
{
    gl_Position = textureGrad(heights, place.xy, place.zw, place.wz);
}
