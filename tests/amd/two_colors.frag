#version 450
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main()
{
    if (gl_FragCoord.x < 4.0)
        discard;
    first = second = vec4(1.0);
}
