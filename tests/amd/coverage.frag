#version 450
layout(location = 0) out vec4 color;

void main()
{
    color = vec4(1, 1, 1, gl_FragCoord.x);
    gl_FragDepth = gl_FragCoord.y;
#ifdef MASK
    gl_SampleMask[0] = 5;
#endif
}
