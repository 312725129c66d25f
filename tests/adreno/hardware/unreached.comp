#version 450
// Unrolling leaves constant indices beyond both arrays, in code that no invocation reaches.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint v[]; };
layout(binding = 1) uniform Block { uint x; } blocks[1];
layout(push_constant) uniform Push { uint count, words[4]; };

void main()
{
    for (uint k = 0u; k < 2u; k++) {
        if (k < count)
            v[gl_GlobalInvocationID.x] += blocks[k].x + words[400u * k];
    }
}
