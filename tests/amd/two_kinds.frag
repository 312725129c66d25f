#version 450
layout(binding = 0) uniform Tint { vec4 tint; };
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) out vec4 color;

void main()
{
    color = tint * texture(picture, gl_FragCoord.xy);
}
