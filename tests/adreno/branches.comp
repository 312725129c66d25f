#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint words[]; };
layout(push_constant) uniform Push { uint count; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i < count) {
        words[i] = i;
        if (i > 7)
            words[i + 64] = 0;
    }
}
