#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

// Each step is one word under the branch.
void main()
{
    uint id = gl_LocalInvocationID.x, x = data[id];
    if (x > 7) {
        [[unroll]] for (int i = 0; i < STEPS; i++)
            x = i % 2 == 0 ? bitfieldReverse(x) : x ^ id;
        data[id] = x;
    }
}
