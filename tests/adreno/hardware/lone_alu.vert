#version 450
layout(push_constant) uniform Push { vec4 scale; };
layout(location = 0) in vec4 position;

void main()
{
    gl_Position = BODY;
}
