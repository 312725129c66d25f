// A subgroup's barrier orders its active lanes, and no others.
#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
shared uint far[256], near[256];
#ifdef FIXED
const uint FAR = 4, NEAR = 2;
#else
const uint FAR = 128, NEAR = 1;
#endif

void main()
{
    uint i = gl_LocalInvocationID.x;
    far[i] = near[i] = a[i];
    if (i % 2 == 0) {
        subgroupBarrier();
        b[i] = near[i ^ NEAR]; // race: 'near'
    }
    subgroupBarrier();
    b[i] = far[i ^ FAR]; // race: 'far'
}
