#version 450
layout(push_constant) uniform Push { vec4 rectangles[8]; };
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int which;
layout(location = 0) out vec4 colour;
void main()
{
    vec4 rectangle = rectangles[which];
    colour = textureLod(picture, uv * rectangle.xy, 0.0) * rectangle.z + rectangle.w;
}
