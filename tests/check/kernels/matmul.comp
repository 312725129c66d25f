#version 450
// GROUPS 2
// A tiled product that loads the next tile while this one is read, and never clears its sums.
#define TILE 8
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 3) writeonly buffer C { float c[]; };
layout(constant_id = 0) const uint ROWS = 2;
const uint N = 16;
shared float tile_a[ROWS * TILE][TILE + 1], tile_b[TILE][TILE];
void main() {
    uvec2 l = gl_LocalInvocationID.xy;
    uint column = gl_GlobalInvocationID.x;
    float sums[ROWS];
#ifdef FIXED
    for (uint r = 0; r < ROWS; r++)
        sums[r] = 0;
#endif
    for (uint k0 = 0; k0 < N; k0 += TILE) {
        for (uint r = 0; r < ROWS; r++)
            tile_a[l.y * ROWS + r][l.x] = a[(l.y * ROWS + r) * N + k0 + l.x];
        tile_b[l.y][l.x] = b[(k0 + l.y) * N + column];
        barrier();
        for (uint k = 0; k < TILE; k++) {
            float right = tile_b[k][l.x]; // race: 'tile_b'
            for (uint r = 0; r < ROWS; r++) {
                float left = tile_a[l.y * ROWS + r][k]; // race: 'tile_a'
                sums[r] = fma(left, right, sums[r]); // uninitialized: 'sums'
            }
        }
#ifdef FIXED
        barrier();
#endif
    }
    for (uint r = 0; r < ROWS; r++)
        c[(l.y * ROWS + r) * N + column] = sums[r];
}
