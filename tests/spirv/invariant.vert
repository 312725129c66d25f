#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out float other;
invariant gl_Position;

void main()
{
    float x = a.x * 3.0;
    if (a.y * 5.0 > a.z)
        x *= 7.0;
    gl_Position = vec4(x);
    other = a.w * 9.0;
}
