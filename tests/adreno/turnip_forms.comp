#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform samplerCubeArray cubes;
layout(binding = 1) buffer Items { ivec2 items[]; };

void main()
{
    ivec2 item = items[gl_LocalInvocationIndex];
    items[gl_LocalInvocationIndex] = ivec2(textureQueryLevels(cubes), item.x & ~item.y);
}
