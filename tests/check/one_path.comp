// Variables that only some paths write, with values that the paths do not compute.
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { uint a[]; };
layout(binding = 1) buffer Out { uint b[]; };
struct Hit { uint distance, material; };
struct Record { uint id; Hit hits[2]; uint pad0; };
layout(binding = 2) buffer Records { Record records[]; };
#ifdef FIXED
#define OTHERWISE(statement) else statement
#else
#define OTHERWISE(statement)
#endif
uint global;
shared bool is_seen[64];
shared uint least;

void find(uint i, out uint found)
{
    if (i < 5) found = 1; OTHERWISE(found = 0;)
}

uint sign_of(uint i)
{
    if (i < 5) return 1; OTHERWISE(return 0;)
}

void main()
{
    uint i = gl_LocalInvocationID.x, constant, earlier, by_case, in_loop, found = 3;
    bool flag;
    if (i < 5) constant = 1; OTHERWISE(constant = 0;)
    b[i] = constant; // uninitialized: 'constant' .*invocation \(5,
    if (i < 5) earlier = i; OTHERWISE(earlier = 0;)
    b[i] += earlier; // uninitialized: 'earlier'
    if (i < 5) global = 1; OTHERWISE(global = 0;)
    b[i] += global; // uninitialized: 'global'
    if (i < 5) flag = true; OTHERWISE(flag = false;)
    if (flag) // uninitialized: 'flag' .* decides a branch
        b[i]++;
    switch (i % 3) {
    case 0: by_case = 1; break;
    case 1: by_case = i; break;
    default: if (i > 64) break; OTHERWISE(by_case = 0;)
    }
    b[i] += by_case; // uninitialized: 'by_case' .*invocation \(2,
    for (uint k = 0; k < 4; k++) {
        if (a[k] == i) { in_loop = 7; break; } OTHERWISE(in_loop = 0;)
    }
    b[i] += in_loop; // uninitialized: 'in_loop'
    find(i, found);
    b[i] += found; // uninitialized: 'found'
    b[i] += sign_of(i); // uninitialized: an undefined value
    if (i < 5) is_seen[i] = true; OTHERWISE(is_seen[i] = false;)
    b[i] += uint(is_seen[i]); // uninitialized: 'is_seen'
    if (i != 0) {} OTHERWISE(least = 99;)
    barrier();
    atomicMin(least, i); // uninitialized: 'least'
    barrier();
    b[i] += least;
    Record record;
    record.id = i;
    record.hits[0] = Hit(1, 2);
    record.hits[1].distance = 3;
    if (i < 5) record.hits[1].material = 4; OTHERWISE(record.hits[1].material = 0;)
    if (i < 32)
        records[i] = record; // uninitialized: member hits.material of 'record'
}
