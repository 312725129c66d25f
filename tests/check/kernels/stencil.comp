#version 450
// A stencil whose halo lacks its corners, and whose inner index runs into the next row.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Source { uint source[16][16]; };
layout(binding = 3) writeonly buffer Target { uint target[8][8]; };
shared uint tile[10][10];
#ifdef FIXED
const int REACH = 1;
#else
const int REACH = 2;
#endif
uint at(ivec2 p) {
    return tile[p.y][p.x]; // uninitialized: 'tile' // out-of-bounds: index 10 is outside 'tile\[\]'
}
void main() {
    ivec2 p = ivec2(gl_LocalInvocationID.xy) + 1;
    for (uint i = gl_LocalInvocationIndex; i < 100; i += 64) {
        uint y = i / 10, x = i % 10;
        if (REACH == 1 || x % 9 != 0 || y % 9 != 0)
            tile[y][x] = source[y][x];
    }
    barrier();
    uint sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= REACH; x++)
            sum += at(p + ivec2(x, y));
    target[p.y - 1][p.x - 1] = sum;
}
