#version 450
layout(location = 0) in vec4 a;
layout(location = 1) in vec4 b;
layout(location = 2) flat in int n;
layout(location = 0) out vec4 color;

void main()
{
    for (int i = 0; i < int(a.y); i++)
        if (a.x * float(i) > 7.0)
            discard;
#ifdef OFFSET
    color = interpolateAtOffset(b, a.zw);
#else
    color = b + float(n + gl_PrimitiveID);
#endif
}
