// Each is reported at its read, however it comes to matter.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
layout(binding = 2) buffer Vectors { uvec4 vectors[]; };
struct Pair { uint first, second; };
shared uint total, half_set[64];
uint global;

#ifdef FIXED
#define FIX(statement) statement
#else
#define FIX(statement)
#endif

void maybe(uint i, out uint result)
{
    FIX(result = 0);
    if (i < 40)
        result = i;
}

void main()
{
    uint i = gl_LocalInvocationID.x;
    FIX(total = global = half_set[i] = 0; barrier());
    atomicAdd(total, a[i]); // uninitialized: 'total' is read before it is written, and reaches a buffer at \S*:33
    if (i < 32)
        half_set[i] = i;
    barrier();
    b[i] = total;
    b[i] = half_set[63 - i]; // uninitialized: 'half_set'
    b[i] = subgroupAdd(global); // uninitialized: 'global'

    float sum FIX(= 0);
    for (uint k = 0; k < 3; k++)
        sum += a[k]; // uninitialized: 'sum' .* decides a branch at \S*:40
    if (sum > 3)
        b[i] = 1;

    uint p[4], result;
    for (uint k = 0; k < 3 FIX(+ 1); k++)
        p[k] = k;
    b[i] = a[p[i % 4]]; // uninitialized: 'p' .* gives an index .* invocation \(3, 0, 0\)
    maybe(i, result);
    b[i] = result; // uninitialized: 'result' .* invocation \(40, 0, 0\)

    Pair pair;
    pair.first = i;
    FIX(pair.second = 2);
    Pair copy = pair;
    b[i] = copy.first;
    b[i] = copy.second; // uninitialized: 'copy.second'

    uvec4 v;
    v.xyz = uvec3(i);
    FIX(v.w = 1);
    vectors[i] = v; // uninitialized: component 3 of 'v'
}
