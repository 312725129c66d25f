#version 450
// A chain of samples with constant levels, so that their aliases fall at every place in a cache line.
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
#define ONE(level) at = textureLod(picture, at, level).xy;
#define FOUR(level) ONE(level) ONE(level + 0.125) ONE(level + 0.25) ONE(level + 0.375)
void main()
{
    vec2 at = uv;
    FOUR(0.0) FOUR(0.5) FOUR(1.0) FOUR(1.5) FOUR(2.0)
    colour = vec4(at, 0.0, 1.0);
}
