#version 450
layout(binding = 0) uniform Uniforms { vec3 tint; };
layout(binding = 1) writeonly buffer Marks { float marks[][2]; };
layout(location = 0) in float shade;
layout(location = 0) out vec4 color;

void main()
{
    uint pixel = uint(gl_FragCoord.y) * 64 + uint(gl_FragCoord.x);
    if (shade > 0.5)
        marks[pixel][0] = shade;
    else
        marks[pixel][1] = 2 * shade;
    color = vec4(tint * shade, 1);
}
