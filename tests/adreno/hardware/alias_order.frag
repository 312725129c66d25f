#version 450
// The preamble has both a sample with an alias and the alias of the colour's alpha.
layout(push_constant) uniform Push { vec2 place; };
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(textureLod(picture, place * 0.5, 1.5).rg, textureLod(picture, vec2(0.25, 0.5), 0.0).b, 1.0); }
