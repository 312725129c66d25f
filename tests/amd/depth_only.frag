#version 450
layout(binding = 0) buffer Data { float depths[]; };

void main()
{
    if (gl_FragCoord.x < 4.0)
        discard;
#ifdef DEPTH
    gl_FragDepth = depths[3];
#endif
}
