#version 450
// A 1024 x 64 matrix by a 64 x 1024 one, in tiles of workgroup memory.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
shared float left[16][16], right[16][16];

void main()
{
    uvec2 at = gl_LocalInvocationID.xy, place = uvec2(gl_WorkGroupID.x % 64, gl_WorkGroupID.x / 64) * 16 + at;
    float sum = 0.0;
    for (uint tile = 0; tile < 64; tile += 16) {
        left[at.y][at.x] = x[place.y * 64 + tile + at.x];
        right[at.y][at.x] = x[65536 + (tile + at.y) * 1024 + place.x];
        barrier();
        for (uint k = 0; k < 16; k++)
            sum += left[at.y][k] * right[k][at.x];
        barrier();
    }
    y[place.y * 1024 + place.x] = sum;
}
