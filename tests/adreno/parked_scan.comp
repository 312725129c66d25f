#version 450
// The scan's arm jumps past the other uniform arm, straight to fibers that reuse its shared register.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uvec2 v[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x, x = v[i].x, result = x;
    if ((i & 1u) == 0u) {
        if (gl_NumWorkGroups.x != 1000u) {
            v[i].y = 1u;
            result = subgroupExclusiveAdd(x);
        } else {
            v[i + 1u].x = 2u;
        }
    } else {
        result = subgroupBroadcastFirst(x);
    }
    v[i].x = result;
}
