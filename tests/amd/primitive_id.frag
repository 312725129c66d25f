#version 450
layout(location = 0) in float shade;
layout(location = 0) out vec4 color;

void main()
{
    float id = float(gl_PrimitiveID);
    color = vec4(id, shade, 0, 1);
}
