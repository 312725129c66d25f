#version 450
/* Each SHAPE is one case of shapes.test. */
layout(local_size_x = 64) in;
layout(constant_id = 0) const int mode = 0;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) readonly buffer Constant { uvec4 pad; uvec2 pairs[]; };
layout(binding = 2) coherent buffer Unused { uint unused; };

void main()
{
    uint x = gl_LocalInvocationIndex;
#if SHAPE == 1
    for (uint i = 0; i < x; i++)
        data[i] = x;
#elif SHAPE == 2
    if (x == 3) {
        data[0] = 1;
        return;
    }
    data[1] = 2;
#elif SHAPE == 3
    if (x == 3) {
        data[0] = 1;
    } else {
        data[1] = 2;
        return;
    }
    data[2] = 3;
#elif SHAPE == 4
    while (true) {
        if (data[x] == 0) {
            data[0] = 1;
            break;
        }
        data[x++] = 2;
    }
#elif SHAPE == 5
    do {
        switch (0) {
        default:
            if (x == 3)
                break;
            data[0] = 1;
        }
    } while (false);
#elif SHAPE == 6
    if (mode * 2 > 4)
        unused = 1;
    else
        data[0] = pairs[x].y + pairs[x].x;
#elif SHAPE == 7
    const uint table[6] = uint[](1, 2, 3, 4, 5, 6);
    uint pair[2] = uint[](x, 7), indexed[2] = pair;
    data[0] = table[x] + pair[1] + indexed[x];
#endif
}
