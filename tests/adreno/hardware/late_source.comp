#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uvec4 words[]; };
void main()
{
    uvec4 w = words[gl_LocalInvocationIndex];
    words[gl_LocalInvocationIndex].x = w.x != 0 ? w.y : w.z ^ w.w;
}
