#version 450
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 place;
layout(location = 0) out float level;

void main()
{
    level = textureQueryLod(picture, place).PART;
}
