// Every kind of array. The buffers have 256 words, and a[i] is i + 1.
#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
struct Light { vec4 color; uint cells[2]; };
layout(binding = 2) buffer Scene { Light lights[3]; mat2 turn; uint after[]; } scene;
layout(binding = 4) readonly buffer Table { uint v[]; } tables[2];
layout(push_constant) uniform Push { uint steps[4], beyond; } push;
shared uint s[64], t[64];
const uint PRIMES[6] = uint[](2, 3, 5, 7, 11, 13);
#ifdef FIXED
const uint ONE = 0;
#else
const uint ONE = 1;
#endif

uint pick(uint values[4], uint k)
{
    return values[k]; // out-of-bounds: index 4 is outside 'values', of 4 elements
}

void main()
{
    uint i = gl_LocalInvocationID.x, more = ONE * a[0];
    uint sum = a[i + 192 + more]; // out-of-bounds: index 256 is outside 'a', of 256 elements .* invocation \(63, 0, 0\)
    sum += a[int(i) - int(more)]; // out-of-bounds: index -1 is outside 'a'
    sum += a[more << 30]; // out-of-bounds: index 1073741824 is outside 'a'
    atomicAdd(b[255 + more], 1); // out-of-bounds: 'b'

    s[i] = t[i] = 7;
    barrier();
    s[i + more] = i; // out-of-bounds: index 64 is outside 's', of 64 elements
    sum += t[i];

    uint p[4] = uint[4](a[0], a[1], a[2], a[3]), grid[2][3] = {{1, 2, 3}, {4, 5, i}};
    p[i % 4 + more] = 9; // out-of-bounds: index 4 is outside 'p', of 4 elements, in invocation \(3, 0, 0\)
    sum += pick(p, 3 + more);
    sum += grid[0][2 + more]; // out-of-bounds: index 3 is outside 'grid\[\]', of 3 elements
    sum += PRIMES[5 + more]; // out-of-bounds: index 6 is outside .*, of 6 elements
    uvec3 v = uvec3(sum, i, 1);
    sum += v[2 + more]; // out-of-bounds: index 3 is outside 'v', of 3 components
    sum += (v * 2)[2 + more]; // out-of-bounds: index 3 is outside a vector

    sum += scene.lights[1].cells[1 + more]; // out-of-bounds: index 2 is outside 'scene.lights\[\].cells'
    sum += scene.lights[2 + more].cells[0]; // out-of-bounds: index 3 is outside 'scene.lights', of 3
    sum += uint(scene.turn[1 + more].x); // out-of-bounds: index 2 is outside 'scene.turn', of 2 columns
    sum += scene.after[227 + more]; // out-of-bounds: index 228 is outside 'scene.after', of 228
    sum += push.steps[3 + more]; // out-of-bounds: 'push.steps'
    sum += tables[1 + more].v[i]; // out-of-bounds: index 2 is outside 'tables', of 2 descriptors
    b[i] = sum;
}
