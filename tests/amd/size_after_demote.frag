#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out vec4 color;
layout(binding = 0) buffer Data { float numbers[]; } buffers[4];
layout(push_constant) uniform Push { float which; };

void main()
{
    if (gl_FragCoord.x < 4.0)
        demote;
    color = vec4(buffers[int(which)].numbers.length());
}
